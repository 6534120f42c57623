// Package link is the stored form of a link: its fields, its bytes, its key and
// its index terms. It does no I/O, and its sub-packages hold the services.
package link

import (
	"net/http"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
)

// DefaultStatus is the redirect status of a link that names none.
const DefaultStatus = http.StatusFound

// Link is a slug and where it leads. Times are UTC, to the microsecond.
type Link struct {
	// Name and Version are the register's, and are not part of the encoding.
	Name
	Version uint64

	// ID is random and never zero. It survives edits, and is new when a deleted slug is used again.
	ID        uint64
	CreatedAt time.Time
	Options
	Owner      auth.Principal
	ManageHash auth.ManageHash // zero unless an anonymous creator holds a token
	Shared     bool            // made by find-or-create, and not edited since
	Pointer    string          // the key of its find-or-create record, once an edit has ended Shared
	Edit       Change          // the last change other than a delete; zero until one is made at level 2

	Deleted   bool      // in the trash, or else a Tombstone
	DeletedAt time.Time // zero unless it is in the trash
	DeletedBy auth.Principal
	Purged    bool // a tombstone whose clicks and other records are erased, or in a job that will erase them

	unknown []byte // the fields of its record that a later release added, as protobuf
}

// Options are the fields of a link that its owner chooses.
type Options struct {
	Destination    string
	ExpiresAt      time.Time // zero is never
	Title          string
	Tags           []string
	RedirectStatus int
	ForwardQuery   bool
	ForwardPath    bool
	Aliases        []string // more slugs of the same domain; see Alias
	Renamed        string   // the alias that it is shown under, if any; Aliases then has its own slug too
	Team           string   // the team that it belongs to, or empty
	Behaviour
}

// Target returns what decides who may read and change the link.
func (l *Link) Target() auth.Target {
	return auth.Target{Owner: l.Owner, ManageHash: l.ManageHash, Team: l.Team}
}

// OwnedBy reports whether a caller may change the link.
func (l *Link) OwnedBy(caller auth.Caller) bool { return caller.May(auth.ChangeLink, l.Target()) }

// ReadableBy reports whether a caller may read all of the link, its statistics and its history.
func (l *Link) ReadableBy(caller auth.Caller) bool { return caller.May(auth.ReadLink, l.Target()) }

// Expired reports whether the link's expiry has come.
func (l *Link) Expired(now time.Time) bool {
	return !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt)
}

// Tombstone returns what keeps the slug closed to strangers. A delete at level 1 leaves only that.
func (l *Link) Tombstone() Link {
	return Link{
		Name: l.Name, ID: l.ID, CreatedAt: l.CreatedAt, Options: Options{RedirectStatus: DefaultStatus, Team: l.Team},
		Owner: l.Owner, ManageHash: l.ManageHash, Deleted: true,
	}
}
