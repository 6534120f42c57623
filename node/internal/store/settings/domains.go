package settings

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/slugring/slugring/node/internal/refusal"
)

const domainSeparator = ", "

// Domains is a list of e-mail domains, written with commas between them.
type Domains string

// Has reports whether the list names a domain, which is in lower-case ASCII. Subdomains do not count.
func (d Domains) Has(domain string) bool {
	return slices.Contains(strings.Split(string(d), domainSeparator), domain)
}

// UnmarshalText implements encoding.TextUnmarshaler. It also takes spaces or semicolons between domains, and an @ before one.
func (d *Domains) UnmarshalText(text []byte) error {
	domains := strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	for i, given := range domains {
		var err error
		if domains[i], err = idna.Lookup.ToASCII(strings.TrimPrefix(given, "@")); err != nil || domains[i] == "" {
			return refusal.BadInput("%s is not a domain such as example.com; name each subdomain in full", refusal.Quoted(given))
		}
	}
	*d = Domains(strings.Join(domains, domainSeparator))
	return nil
}
