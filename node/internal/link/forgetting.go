package link

import (
	"encoding/binary"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store"
)

// Trashed reports whether the link is deleted and can still be restored.
func (l *Link) Trashed() bool { return l.Deleted && !l.DeletedAt.IsZero() }

// InTrash returns the link as a delete leaves it from level 2 on.
func (l *Link) InTrash(now time.Time) Link {
	trashed := *l
	trashed.Deleted, trashed.DeletedAt = true, now.UTC().Truncate(time.Microsecond)
	return trashed
}

// Untrashed returns a link from the trash as it was before its delete.
func (l *Link) Untrashed() Link {
	live := *l
	live.Deleted, live.DeletedAt, live.DeletedBy = false, time.Time{}, auth.Anonymous
	return live
}

// PurgedTombstone returns what stays of the link once it is purged.
func (l *Link) PurgedTombstone() Link {
	tombstone := l.Tombstone()
	tombstone.CreatedAt, tombstone.Purged = time.UnixMicro(0).UTC(), true
	return tombstone
}

// TimeTerm returns the index term for a time under store.TermDeleted or store.TermExpires.
// Times before 1970 share the first term.
func TimeTerm(prefix string, at time.Time) string {
	return string(binary.BigEndian.AppendUint64([]byte(prefix), uint64(max(0, at.UnixMicro()))))
}

// purgeTerms returns the terms by which a sweep finds the link when its time has come.
// A tombstone of level 1 has no time of deletion, so it is due at once.
func (l *Link) purgeTerms() []string {
	switch {
	case l.Deleted && !l.Purged:
		return []string{TimeTerm(store.TermDeleted, l.DeletedAt)}
	case !l.Deleted && !l.ExpiresAt.IsZero():
		return []string{TimeTerm(store.TermExpires, l.ExpiresAt)}
	}
	return nil
}

// EndedAt returns when a link that is due for a purge was deleted, or else when it expired. It is zero for a tombstone.
func (l *Link) EndedAt() time.Time {
	if l.Deleted {
		return l.DeletedAt
	}
	return l.ExpiresAt
}
