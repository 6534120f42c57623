package password

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

func TestOnlyThePasswordFitsItsHash(t *testing.T) {
	hasher := NewHasher()
	hash, err := hasher.Hash(t.Context(), "gr\u00fcne Wiese")
	if err != nil || !strings.HasPrefix(hash, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("the hash is %q (%v)", hash, err)
	}
	for password, want := range map[string]bool{"gr\u00fcne Wiese": true, "gru\u0308ne Wiese": true, "grune Wiese": false, "": false} {
		if got, err := hasher.Verify(t.Context(), hash, password); got != want || err != nil {
			t.Errorf("%q fits: %v (%v), want %v", password, got, err, want)
		}
	}
	if fits, err := hasher.Verify(t.Context(), "", ""); fits || err != nil {
		t.Errorf("an empty hash fits: %v (%v)", fits, err)
	}
	for _, damaged := range []string{"plain", strings.Replace(hash, "m=19456", "m=4000000", 1), strings.Replace(hash, "t=2", "t=0", 1)} {
		if _, err := hasher.Verify(t.Context(), damaged, "x"); !errors.Is(err, errUnreadable) {
			t.Errorf("%q gives %v", damaged, err)
		}
	}
}

func TestPastItsQueueTheHasherRefusesAtOnce(t *testing.T) {
	hasher := NewHasher()
	for range cap(hasher.working) {
		hasher.working <- struct{}{}
	}
	ctx, leave := context.WithCancel(t.Context())
	outcomes := make(chan error)
	for range maxWaiting + 1 {
		go func() {
			_, err := hasher.Hash(ctx, "x")
			outcomes <- err
		}()
	}
	if err := <-outcomes; !refusal.HasCode(err, code.NodeBusy) {
		t.Errorf("the call past the queue got %v", err)
	}
	leave()
	for range maxWaiting {
		if err := <-outcomes; !errors.Is(err, context.Canceled) {
			t.Errorf("a call whose caller left got %v", err)
		}
	}
}
