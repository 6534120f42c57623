package account

import (
	"net/mail"
	"strings"

	"golang.org/x/net/idna"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const maxEmailBytes = 254

// ParseEmail returns an address as it is stored: in lower case, with its domain in ASCII. It also reads "Name <address>".
// The part before the @ must be ASCII, since folding other letters would give two people's addresses one account.
func ParseEmail(given string) (string, error) {
	invalid := refusal.InField("email", refusal.BadInput("%s is not an e-mail address such as name@example.com", refusal.Quoted(given)).
		WithCode(code.EmailInvalid).About(given))
	if len(given) > 4*maxEmailBytes {
		return "", invalid
	}
	parsed, err := mail.ParseAddress(strings.TrimPrefix(strings.TrimSpace(given), "mailto:"))
	if err != nil {
		return "", invalid
	}
	local, domain, _ := strings.Cut(parsed.Address, "@")
	domain, err = idna.Lookup.ToASCII(domain)
	unusual := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),:;<>[\]`, r) }
	if err != nil || strings.ContainsFunc(local, unusual) || len(local)+1+len(domain) > maxEmailBytes {
		return "", invalid
	}
	// Without its quotes, or with its domain mapped, it may be no address, and then nobody could name the account again.
	email := strings.ToLower(local) + "@" + domain
	if _, err := mail.ParseAddress(email); err != nil {
		return "", invalid
	}
	return email, nil
}
