package password

import (
	"errors"
	"testing"
)

// A hash may come from an imported file.
func FuzzStoredHash(f *testing.F) {
	f.Add("$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$a2V5")
	f.Add("$argon2id$v=19$m=0,t=1,p=1$$")
	f.Fuzz(func(t *testing.T, hash string) {
		if fits, err := NewHasher().Verify(t.Context(), hash, "guess"); fits || err != nil && !errors.Is(err, errUnreadable) {
			t.Errorf("a guess at %q gives %v, %v", hash, fits, err)
		}
	})
}
