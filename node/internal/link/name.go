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

// ShortURL returns the short link, in ASCII. baseURL is the default domain's, with no trailing slash.
func (n Name) ShortURL(baseURL string) string {
	slug := n.Slug
	if strings.ContainsFunc(slug, func(r rune) bool { return r > '~' }) {
		slug = url.PathEscape(slug)
	}
	return baseURL + "/" + slug
}
