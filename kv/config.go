package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"regexp"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/membership"
	"github.com/slugring/slugring/ring"
)

// Config says where a node keeps its data and how it finds its cluster.
type Config struct {
	Dir        string
	FS         vfs.FS // nil is the real disk
	CacheBytes int64  // Pebble's block cache, and a filter of the keys
	// MemtableBytes is how much Pebble gathers before it writes a table; 0 means 8 MiB. Up to four
	// memtables are in memory, beside CacheBytes, and each has a log of its size on disk.
	MemtableBytes uint64
	MinFreeBytes  uint64 // writes are refused below it
	// TransferRate is the most bytes a second that this node receives in a change of the roster: 0 for no limit, or MinTransferRate at least.
	TransferRate uint64

	// Name and Zone count only until the node is admitted. An empty Name is the
	// host name and gossip port.
	Name, Zone string

	// Secrets authenticate the cluster: the first is used, all are accepted.
	// With none the node runs alone and opens no port.
	Secrets                  []string
	GossipListen, PeerListen string // port 0 picks a free one
	Advertise                string
	Join                     []string
	BootstrapExpect          int
	ClientAddr               netip.AddrPort // where this node serves its users, for ClientAddrs; the host may be unspecified

	// BootstrapWait is how long an empty node with Secrets takes no part in a founding, so that the
	// members of a cluster that it was in can reach it. They dial once a second.
	BootstrapWait time.Duration
	// JoinOnly forbids this node to found a cluster or to vote for one, whatever BootstrapExpect says.
	JoinOnly bool
	// FounderFlags holds, by the name of a flag, a value that no other founder may contradict.
	FounderFlags map[string]string
	// CheckJoin is called, until it returns nil, on a node that has found its cluster and is not a member.
	// It may Read. Meanwhile the node stays out, and its error says what the node waits for.
	CheckJoin func(ctx context.Context) error
	// ReplaceAfter is how long a member must be gone before an empty node with its name takes its place.
	ReplaceAfter time.Duration

	// Replicas, Partitions and Settings count only if this node founds the
	// cluster. Zero means 3 replicas and 4,096 partitions. Settings are the
	// caller's own, handed to every node that joins.
	Replicas, Partitions int
	Settings             []byte

	// Level is the highest level that the caller's build supports, up to MaxLevel; 0 means 1.
	// The cluster rises by itself to the highest that all its members support and none holds back.
	Level int
	// HoldLevel, unless 0, keeps the cluster from rising above it, so that its nodes can still go back to an older release.
	HoldLevel int
	Version   string // of the build, for Status
	// TimeOfDay is what this node contributes to AgreedTime and Clocks. nil is the system's clock.
	TimeOfDay func() time.Time

	Schema Schema // nil indexes nothing; it may be a LeveledSchema, a DroppingSchema, a QuietSchema and a ReducingSchema too
	// Changed is told of a value that Update committed, on every member, and of
	// any later version that a replica learns another way, or any version of a droppable key.
	// It may be told twice, late or out of order, and must not block.
	Changed func(key string, value Value)
	// Answer replies to Ask. It may block briefly.
	Answer func(question []byte) []byte
	// Reopen returns the bucket that a compacted tally is to end at: its own, or a lower one if it was made
	// too early and would refuse tallies that are still to come. It must not block. nil keeps every compacted tally.
	Reopen func(compacted Tally) (bucket uint64)
	Logger *slog.Logger
}

// Schema tells a replica what it must know of the caller's data. Its methods
// are pure, quick, and keep none of their arguments.
type Schema interface {
	// Index returns the terms that Scan finds a committed value under, and
	// whether it counts in NodeStatus.Count. Scan runs in the order of term+key.
	Index(key string, data []byte) (terms []string, counted bool)
	// Matches applies a Query's filter.
	Matches(filter []byte, key string, data []byte) bool
}

// QuietSchema is a Schema with keys that change too often to tell every member, such as counters.
type QuietSchema interface {
	Schema
	// Quiet reports whether a key's commits go to its replicas alone. Config.Changed is not told of them, and QuietSince knows nothing.
	Quiet(key string) bool
}

// MinTransferRate is the lowest Config.TransferRate. A slower transfer would be taken for one that has stalled.
const MinTransferRate = 256 << 10

const (
	defaultReplicas   = 3
	defaultPartitions = 4096
	defaultCacheBytes = 8 << 20
	// A name and a zone must fit in gossip's 512 bytes, and in a URL's path.
	labelPattern = `^[A-Za-z0-9][A-Za-z0-9._:@-]{0,99}$`
)

func (c Config) withDefaults() Config {
	if c.FS == nil {
		c.FS = vfs.Default
	}
	if c.Changed == nil {
		c.Changed = func(string, Value) {}
	}
	if c.Answer == nil {
		c.Answer = func([]byte) []byte { return nil }
	}
	if c.CheckJoin == nil {
		c.CheckJoin = func(context.Context) error { return nil }
	}
	if c.JoinOnly {
		c.BootstrapExpect = 0
	}
	if c.Reopen == nil {
		c.Reopen = func(compacted Tally) uint64 { return compacted.Bucket }
	}
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Level = cmp.Or(c.Level, 1)
	c.CacheBytes = cmp.Or(c.CacheBytes, defaultCacheBytes)
	c.Replicas = cmp.Or(c.Replicas, defaultReplicas)
	c.Partitions = cmp.Or(c.Partitions, defaultPartitions)
	c.GossipListen = cmp.Or(c.GossipListen, ":"+strconv.Itoa(ring.DefaultGossipPort))
	c.PeerListen = cmp.Or(c.PeerListen, ":"+strconv.Itoa(ring.DefaultGossipPort+1))
	return c
}

func (c Config) charter() disk.Charter {
	return disk.Charter{Partitions: c.Partitions, Replicas: c.Replicas, Settings: c.Settings}
}

func (c Config) release() membership.Release {
	return membership.Release{Version: c.Version, Level: c.Level, Hold: c.HoldLevel}
}

func checkLabel(what, value string) error {
	if value != "" && !regexp.MustCompile(labelPattern).MatchString(value) {
		return fmt.Errorf("%s %.200q: use up to 100 ASCII letters, digits and . _ : @ -, starting with a letter or digit", what, value)
	}
	return nil
}

// check refuses what is wrong whatever the data directory holds.
func (c Config) check() error {
	for flag, value := range map[string]string{"--name": c.Name, "--zone": c.Zone} {
		if err := checkLabel(flag, value); err != nil {
			return err
		}
	}
	switch {
	case c.Level < 1 || c.Level > MaxLevel:
		return fmt.Errorf("this release supports levels 1 to %d, not %d", MaxLevel, c.Level)
	case c.HoldLevel < 0:
		return errors.New("--hold-level cannot be negative; the first release is level 1")
	case c.TransferRate > 0 && c.TransferRate < MinTransferRate:
		return fmt.Errorf("--transfer-rate is %d bytes a second; use %dKiB or more, and name the unit, or 0 for no limit", c.TransferRate, MinTransferRate>>10)
	case c.BootstrapExpect < 0:
		return errors.New("--bootstrap-expect cannot be negative")
	case c.BootstrapWait < 0 || c.ReplaceAfter < 0:
		return errors.New("--bootstrap-wait and --replace-after cannot be negative; 0s is no wait")
	case len(c.Secrets) == 0 && (len(c.Join) > 0 || c.BootstrapExpect > 1):
		return errors.New("--join and --bootstrap-expect need --cluster-secret, the same on every node")
	}
	charter := c.charter()
	charter.Cluster = disk.NewID()
	return charter.Validate()
}

// checkAgainst refuses what does not suit the data directory.
func (c Config) checkAgainst(view *disk.View) error {
	switch members := view.Roster.Everyone(); {
	case view.Self.WrittenOff:
		return ErrWrittenOff
	case c.JoinOnly && view.Empty() && len(c.Join) == 0:
		return fmt.Errorf("%s belongs to no cluster, and --join-only forbids founding one. Check --data-dir, or give --join and --cluster-secret", c.Dir)
	case len(c.Secrets) > 0 && view.Empty() && len(c.Join) == 0 && c.BootstrapExpect == 0:
		return errors.New("an empty node with --cluster-secret needs --join to join a cluster, or --bootstrap-expect to found one")
	case len(c.Secrets) == 0 && !view.Empty() && (len(members) > 1 || !view.Admitted()):
		return fmt.Errorf("%s belongs to a cluster with other nodes. Give its --cluster-secret, or use another --data-dir to run alone", c.Dir)
	}
	return nil
}
