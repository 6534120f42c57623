package store

import (
	"encoding/binary"
	"strings"
	"time"
)

// The one list of what a node keeps in kv's registers. No prefix may start another. The first release
// takes every key that starts with l for a link. Clicks are tallies, whose keys are apart from these.
var (
	Links       = register(Kind{Name: "link", Prefix: "l", Level: 1, Backup: Content})
	DomainLinks = register(Kind{Name: "link", Prefix: "L", Level: 2, Backup: Content})
	// Pointers name the link that find-or-create made.
	Pointers = register(Kind{Name: "find-or-create record", Prefix: "p", Level: 1, Backup: Content, Droppable: true})
	// Repeats hold what the requests with one idempotency key agreed on.
	Repeats = register(Kind{Name: "idempotency record", Prefix: "i", Level: 1, Backup: Setup, Expiring: true})
	// VisitCounters count the visits of links that have a limit.
	VisitCounters = register(Kind{Name: "visit counter", Prefix: "V", Level: 2, Backup: Content, Droppable: true, Quiet: true})
	PurgeJobs     = register(Kind{Name: "purge job", Prefix: "job/", Level: 2, Droppable: true, Listed: true})
	Histories     = register(Kind{Name: "link history", Prefix: "history/", Level: 2, Backup: Content, Droppable: true})

	// Collections, which every node keeps in memory.
	Settings     = register(Kind{Name: "settings", Prefix: "settings/", Level: 2, Backup: Setup, Droppable: true, Listed: true})
	Webhooks     = register(Kind{Name: "webhook", Prefix: "webhook/", Level: 2, Backup: Setup, Droppable: true, Listed: true, StaysDeleted: true})
	Keys         = register(Kind{Name: "API key", Prefix: "key/", Level: 2, Backup: Content, Droppable: true, Listed: true})
	BlockedHosts = register(Kind{Name: "blocked host", Prefix: "blocked/", Level: 2, Backup: Content, Droppable: true, Listed: true})
	Users        = register(Kind{Name: "user", Prefix: "user/", Level: 2, Backup: Content, Droppable: true, Listed: true, StaysDeleted: true})
	Sessions     = register(Kind{Name: "sessions", Prefix: "session/", Level: 2, Droppable: true, Listed: true})
	Teams        = register(Kind{Name: "team", Prefix: "team/", Level: 2, Backup: Content, Droppable: true, Listed: true, StaysDeleted: true})
	Domains      = register(Kind{Name: "domain or file", Prefix: "domain/", Level: 2, Backup: Content, Droppable: true, Listed: true})
	Forwarders   = register(Kind{Name: "forwarding mark", Prefix: "forwarder/", Level: 2, Backup: Content, Droppable: true, Listed: true})
	Certificates = register(Kind{Name: "certificate", Prefix: "certificate/", Level: 2, Droppable: true, Listed: true})

	Deletions = register(Kind{Name: "mark of a deleted record", Prefix: "deleted/", Level: 2, Droppable: true})

	ACMEAccounts = register(Kind{Name: "ACME account", Prefix: "acme/", Level: 2})
	// CaseScan says how far the links of level 1 have been given aliases in lower case.
	CaseScan = register(Kind{Name: "scan for mixed-case slugs", Prefix: "casescan", Level: 2})
	// BackupSchedule says which node takes a scheduled backup, and how the last went.
	BackupSchedule = register(Kind{Name: "backup schedule", Prefix: "backups", Level: 2, Quiet: true})

	AuditEntries = register(Kind{Name: "audit entry", Prefix: "audit/", Level: 2, Backup: Setup, Expiring: true, Listed: true})

	// Cleanups record which searches for leftovers have finished.
	Cleanups = register(Kind{Name: "cleanup marker", Prefix: "cleaned/", Level: 2})

	AdminToken    = register(Kind{Name: "admin token", Prefix: "admin", Level: 1})
	KeyRing       = register(Kind{Name: "API keys", Prefix: "keys", Level: 1, Backup: Content})
	Blocklist     = register(Kind{Name: "blocklist", Prefix: "blocklist", Level: 1, Backup: Content})
	RestoreMarker = register(Kind{Name: "restore marker", Prefix: "restore", Level: 1})
	ViralClaims   = register(Kind{Name: "viral alert", Prefix: "viral/", Level: 1, Backup: Content, Droppable: true, Listed: true})
)

// Kind is the registers whose keys have one prefix.
type Kind struct {
	Name   string // for messages
	Prefix string
	Level  int // the lowest at which one may be written
	Backup Backup
	// Droppable records can be removed with kv.Store.Drop. That is decided for good.
	Droppable bool
	// Expiring records are droppable, start with what WithExpiry wrote, and are dropped by kv at that time.
	Expiring bool
	// Listed records can be scanned in the order of their keys, with ListPrefix.
	Listed bool
	// Quiet records change too often for every member to be told.
	Quiet bool
	// StaysDeleted is for a collection whose records grant access: a restore does not bring back one that this cluster has deleted.
	StaysDeleted bool
}

// Backup says what a backup and a restore make of a kind.
type Backup int

const (
	// Local records belong to one cluster, and are in no backup.
	Local Backup = iota
	// Setup records are backed up, but a cluster that has only those still counts as empty for a restore.
	Setup
	// Content records are backed up, and make a cluster count as in use.
	Content
)

var kinds []*Kind

func register(kind Kind) *Kind {
	kinds = append(kinds, &kind)
	return &kind
}

// KindOf returns the kind of a key, or nil for one that this build does not know.
func KindOf(key string) *Kind {
	for _, kind := range kinds {
		if strings.HasPrefix(key, kind.Prefix) {
			return kind
		}
	}
	return nil
}

// Key returns the key of the record with a name.
func (k *Kind) Key(name string) string { return k.Prefix + name }

// Cut returns the name in a key, if the key is of this kind.
func (k *Kind) Cut(key string) (name string, ok bool) { return strings.CutPrefix(key, k.Prefix) }

// ListPrefix returns the kv.Query.Prefix of the records of a Listed kind whose names start with start.
func (k *Kind) ListPrefix(start string) string { return TermListed + k.Key(start) }

// WithExpiry returns the record of an Expiring kind.
func WithExpiry(at time.Time, data []byte) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(at.UnixMicro())), data...)
}

// CutExpiry takes apart what WithExpiry returned. A record that is too short has the zero time and no data.
func CutExpiry(record []byte) (at time.Time, data []byte) {
	if len(record) < 8 {
		return time.Time{}, nil
	}
	return time.UnixMicro(int64(binary.BigEndian.Uint64(record))).UTC(), record[8:]
}
