package link

import (
	"bytes"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
)

// Action is what a change did. It is stored, and shown by the API.
type Action string

// The actions.
const (
	Created  Action = "created"
	Edited   Action = "edited"
	Moved    Action = "moved"   // an edit that changed the team
	Claimed  Action = "claimed" // an anonymous link got an owner
	Deleted  Action = "deleted"
	Restored Action = "restored" // from the trash
	Reverted Action = "reverted" // to the options of an earlier revision
)

// Change says how one revision of a link came about.
type Change struct {
	Revision uint64 // counts from 1. Unlike Link.Version, it survives a backup
	At       time.Time
	By       auth.Principal
	Action   Action
}

// LastChange returns the change that made the link what it is. A create and a delete
// store none, since the link's other fields say all of it.
func (l *Link) LastChange() Change {
	last := l.Edit
	if last.Revision == 0 {
		last = Change{Revision: 1, At: l.CreatedAt, By: l.Owner, Action: Created}
	}
	if l.Trashed() {
		return Change{Revision: last.Revision + 1, At: l.DeletedAt, By: l.DeletedBy, Action: Deleted}
	}
	return last
}

// HasOptions reports whether the link's record would be the same with these options.
func (l *Link) HasOptions(options Options) bool {
	other := *l
	other.Options = options
	return bytes.Equal(l.Encode(), other.Encode())
}
