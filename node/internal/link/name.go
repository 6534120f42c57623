package link

import (
	"net/url"
	"strings"

	"github.com/slugring/slugring/node/internal/store"
)

// Name is a link's identity.
type Name struct {
	Domain string // a registered host, in ASCII; empty is the default domain
	Slug   string
}

// Key returns the key of the name's register.
func (n Name) Key() string {
	if n.Domain == "" {
		return store.Links.Key(n.Slug)
	}
	return store.DomainLinks.Key(n.Domain + "/" + n.Slug) // a host has no slash
}

// AppendKey appends what Key returns.
func (n Name) AppendKey(key []byte) []byte {
	if n.Domain == "" {
		return append(append(key, store.Links.Prefix...), n.Slug...)
	}
	return append(append(append(append(key, store.DomainLinks.Prefix...), n.Domain...), '/'), n.Slug...)
}

// AppendCompact appends the name as click statistics keep it: the slug, after the domain and a colon if
// that is not the default. No slug has a colon.
func (n Name) AppendCompact(text []byte) []byte {
	if n.Domain != "" {
		text = append(append(text, n.Domain...), ':')
	}
	return append(text, n.Slug...)
}

// ParseCompact takes apart what AppendCompact appended.
func ParseCompact(text string) Name {
	if domain, slug, ok := strings.Cut(text, ":"); ok {
		return Name{Domain: domain, Slug: slug}
	}
	return Name{Slug: text}
}

// NameOf returns the name of a register's key, if it is a link's.
func NameOf(key string) (name Name, ok bool) {
	if slug, ok := store.Links.Cut(key); ok {
		return Name{Slug: slug}, true
	}
	if rest, ok := store.DomainLinks.Cut(key); ok {
		name.Domain, name.Slug, _ = strings.Cut(rest, "/")
	}
	return name, name.Domain != ""
}

// Label returns the name as a message shows it.
func (n Name) Label() string {
	if n.Domain == "" {
		return n.Slug
	}
	return n.Domain + "/" + n.Slug
}

// ShortURL returns the short link, in ASCII. baseURL is the default domain's, with no trailing
// slash. A registered domain takes only its scheme, and has https if there is none.
func (n Name) ShortURL(baseURL string) string {
	slug := n.Slug
	if strings.ContainsFunc(slug, func(r rune) bool { return r > '~' }) {
		slug = EscapeSlug(slug)
	}
	switch {
	case n.Domain == "":
		return baseURL + "/" + slug
	case strings.HasPrefix(baseURL, "http://"), !strings.Contains(n.Domain, "."): // no authority certifies a name such as go
		return "http://" + n.Domain + "/" + slug
	}
	return "https://" + n.Domain + "/" + slug
}

// EscapeSlug percent-encodes each segment of a slug or path.
func EscapeSlug(slug string) string { return strings.ReplaceAll(url.PathEscape(slug), "%2F", "/") }
