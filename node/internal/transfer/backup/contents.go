// Package backup takes a cluster's registers and tallies into a file, and loads
// them into another cluster. It holds both ends: what a node does, and what the
// commands do. Records are copied as they are.
package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

const maxNamed = 20

// Contents says how much a backup holds.
type Contents struct {
	// Partial is set by Copy and Save, for a backup that is marked so.
	Partial *archive.Coverage `json:"partial,omitempty"`

	Links      int `json:"links"`
	Deleted    int `json:"deletedLinks"`
	Others     int `json:"otherRecords"` // API keys, the blocklist and find-or-create's pointers
	Statistics int `json:"statisticsRecords"`
	// Limited are those of the Links that have a limit on visits.
	Limited int `json:"limitedLinks,omitempty"`
	Audit   int `json:"auditEntries,omitempty"`
	// Level is the lowest of a cluster that can take the records, if that is above 1.
	Level int `json:"level,omitempty"`
	// Unreadable links are copied byte for byte too, since a later release may read them.
	Unreadable      int      `json:"unreadableLinks,omitempty"`
	UnreadableSlugs []string `json:"unreadableSlugs,omitempty"` // the first maxNamed
}

// Records returns how many there are of all kinds.
func (c Contents) Records() int {
	return c.Links + c.Deleted + c.Others + c.Statistics + c.Audit + c.Unreadable
}

// Warning returns what an operator should be told of the unreadable links, or "" if there are none.
func (c Contents) Warning() string {
	if c.Unreadable == 0 {
		return ""
	}
	return fmt.Sprintf("Links whose records this version cannot read: %d, among them %q. They are copied as they are. "+
		"If a newer version wrote them, upgrade; otherwise remove each with slugring delete and the admin token.", c.Unreadable, c.UnreadableSlugs)
}

// census counts records, and names them by a digest.
type census struct {
	Contents
	digest hash.Hash
}

func newCensus() *census { return &census{digest: sha256.New()} }

func (c *census) visitor() kv.Visitor { return kv.Visitor{Entry: c.entry, Tally: c.tally} }

func (c *census) entry(entry kv.Entry) error {
	fmt.Fprintf(c.digest, "e%d %d %s%s", len(entry.Key), len(entry.Data), entry.Key, entry.Data)
	if level := levelOf(entry); level > 1 {
		c.Level = max(c.Level, level)
	}
	if store.KindOf(entry.Key) == store.AuditEntries {
		c.Audit++
		return nil
	}
	name, isLink := link.NameOf(entry.Key)
	if !isLink || link.IsAlias(entry.Value) {
		c.Others++
		return nil
	}
	switch found, err := link.Decode(name, entry.Value); {
	case err != nil:
		if c.Unreadable++; c.Unreadable <= maxNamed {
			c.UnreadableSlugs = append(c.UnreadableSlugs, name.Label())
		}
	case found.Deleted:
		c.Deleted++
	default:
		if c.Links++; found.MaxVisits > 0 {
			c.Limited++
		}
	}
	return nil
}

func (c *census) tally(tally kv.Tally) error {
	fmt.Fprintf(c.digest, "t%d %d %d %d %s", tally.Bucket, tally.Origin, tally.Total, len(tally.Key), tally.Key)
	if level := clicks.LevelOf(tally); level > 1 {
		c.Level = max(c.Level, level)
	}
	c.Statistics++
	return nil
}

func (c *census) id() string { return hex.EncodeToString(c.digest.Sum(nil)[:8]) }
