// Package link is the stored form of a link: its fields, its bytes, its key and
// its index terms. It does no I/O, and imports only kv and input.
package link

import (
	"net/http"
	"strings"
	"time"
)

// DefaultStatus is the redirect status of a link that names none.
const DefaultStatus = http.StatusFound

// Link is a slug and where it leads. Times are UTC, to the microsecond.
type Link struct {
	// Slug and Version are the register's, and are not part of the encoding.
	Slug    string
	Version uint64

	// ID is random and never zero. It survives edits, and is new when a deleted slug is used again.
	ID             uint64
	Destination    string
	CreatedAt      time.Time
	ExpiresAt      time.Time // zero is never
	Title          string
	Tags           []string
	RedirectStatus int
	ForwardQuery   bool
	Owner          Owner
	ManageHash     ManageHash // zero unless an anonymous creator holds a token
	Shared         bool       // made by find-or-create, and not edited since
	Deleted        bool       // a tombstone, which keeps only ID, CreatedAt, Owner and ManageHash
}

// ManageHash is the stored hash of a manage token.
type ManageHash [16]byte

// Owner is who made a link: Anonymous, Admin or an API key.
type Owner string

// The owners that are not API keys.
const (
	Anonymous Owner = ""
	Admin     Owner = "admin"
)

// KeyOwner returns the owner of the links that the named API key makes.
func KeyOwner(name string) Owner { return Owner("key:" + name) }

// isKey reports whether the owner is an API key.
func (o Owner) isKey() bool { return o != Anonymous && o != Admin }

// Expired reports whether the link's expiry has come.
func (l *Link) Expired(now time.Time) bool {
	return !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt)
}

// Tombstone returns what stays of the link once it is deleted.
func (l *Link) Tombstone() Link {
	return Link{
		Slug: l.Slug, ID: l.ID, CreatedAt: l.CreatedAt, RedirectStatus: DefaultStatus,
		Owner: l.Owner, ManageHash: l.ManageHash, Deleted: true,
	}
}

// keyPrefix starts the key of every link's register. Other registers start with another byte.
const keyPrefix = "l"

// Key returns the key of a slug's register.
func Key(slug string) string { return keyPrefix + slug }

// SlugOf returns the slug of a register's key, if it is a link's.
func SlugOf(key string) (slug string, ok bool) { return strings.CutPrefix(key, keyPrefix) }
