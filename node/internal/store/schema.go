package store

import "time"

// The one list of the bytes that start the index's terms. Package link builds the terms of links.
const (
	TermAll     = "a" // every live link, newest first
	TermTag     = "t" // by tag
	TermOwner   = "o" // by owner and tag
	TermTeam    = "m" // by team and tag
	TermDomain  = "h" // by registered domain and tag
	TermTrash   = "r" // links in the trash, before the term of all links, an owner or a team
	TermDeleted = "d" // links that are deleted and not purged, by the time of deletion
	TermExpires = "x" // live links, by expiry
	// TermListed is the whole term of a record of a Listed kind. kv sorts equal terms by key.
	TermListed = "k"
)

// Schema is the part of kv's schema that follows from a record's kind.
type Schema struct{}

// Terms returns the terms, from level 2 on, of a record that is not a link.
func (Schema) Terms(key string) []string {
	if kind := KindOf(key); kind != nil && kind.Listed {
		return []string{TermListed}
	}
	return nil
}

// Droppable implements kv.DroppingSchema.
func (Schema) Droppable(key string) bool {
	kind := KindOf(key)
	return kind != nil && (kind.Droppable || kind.Expiring)
}

// Quiet implements kv.QuietSchema.
func (Schema) Quiet(key string) bool {
	kind := KindOf(key)
	return kind != nil && kind.Quiet
}

// Expiry implements kv.DroppingSchema.
func (Schema) Expiry(key string, data []byte) (at time.Time) {
	if kind := KindOf(key); kind != nil && kind.Expiring {
		at, _ = CutExpiry(data)
	}
	return at
}
