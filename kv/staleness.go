package kv

import "github.com/slugring/slugring/kv/internal/clock"

// An edit or delete must show on every node within 30 s of the end of a fault. These are kv's parts
// of that time. A caller that caches values adds its cache's lifetime to MaxStaleness.
const (
	// RepairInterval is how often a replica compares itself with its peers, if it has up to four, and a node asks for their edits.
	RepairInterval = clock.RepairInterval
	// TrustedFor is how long after matching a majority a replica answers Local and Lookup by itself.
	TrustedFor = clock.TrustedFor
	// MaxStaleness bounds how long after a fault has ended Local, Lookup or QuietSince can still hide an edit.
	MaxStaleness = TrustedFor + RepairInterval
)
