package account

import (
	"strings"
	"testing"
)

// FuzzEmail checks that an address as it is stored names the same account, whether it is typed or in a session's token.
func FuzzEmail(f *testing.F) {
	for _, text := range []string{"a_b@example.com", "Name <A@Bücher.example>", `mailto:"a.b"@example.com`, sessionPrefix + "YUBi_X"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if claimed := emailIn(sessionPrefix, text); len(claimed) > maxEmailBytes || claimed != "" && !strings.HasPrefix(text, sessionPrefix) {
			t.Fatalf("the token %q claims %q", text, claimed)
		}
		email, err := ParseEmail(text)
		if err != nil {
			return
		}
		if again, err := ParseEmail(email); again != email {
			t.Fatalf("%q is stored as %q, and that is read as %q, %v", text, email, again, err)
		}
		if token, _ := newToken(sessionPrefix, email); emailIn(sessionPrefix, token) != email {
			t.Fatalf("the token of %q claims %q", email, emailIn(sessionPrefix, token))
		}
	})
}
