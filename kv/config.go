package kv

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strconv"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// Config says where a node keeps its data and how it finds its cluster.
type Config struct {
	Dir          string
	FS           vfs.FS // nil is the real disk
	CacheBytes   int64  // Pebble's block cache, and a filter of the keys
	MinFreeBytes uint64 // writes are refused below it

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

	// Replicas, Partitions and Settings count only if this node founds the
	// cluster. Zero means 3 replicas and 4,096 partitions. Settings are the
	// caller's own, handed to every node that joins.
	Replicas, Partitions int
	Settings             []byte

	Schema Schema // nil indexes nothing
	// Changed is told of a value that Update committed, on every member, and of
	// any later version that a replica learns another way. It may be told twice,
	// late or out of order, and must not block.
	Changed func(key string, value Value)
	// Answer replies to Ask. It may block briefly.
	Answer func(question []byte) []byte
	// Reopen returns the bucket that a fold is to end at: its own, or a lower one if it was made
	// too early and would turn away tallies that are still to come. It must not block. nil keeps every fold.
	Reopen func(fold Tally) (bucket uint64)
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
	if c.Reopen == nil {
		c.Reopen = func(fold Tally) uint64 { return fold.Bucket }
	}
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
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

// check refuses what is wrong whatever the data directory holds.
func (c Config) check() error {
	label := regexp.MustCompile(labelPattern)
	for flag, value := range map[string]string{"--name": c.Name, "--zone": c.Zone} {
		if value != "" && !label.MatchString(value) {
			return fmt.Errorf("%s %q: use up to 100 ASCII letters, digits and . _ : @ -, starting with a letter or digit", flag, value)
		}
	}
	switch {
	case c.BootstrapExpect < 0:
		return errors.New("--bootstrap-expect cannot be negative")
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
	case len(c.Secrets) > 0 && view.Fresh() && len(c.Join) == 0 && c.BootstrapExpect == 0:
		return errors.New("a fresh node with --cluster-secret needs --join to join a cluster, or --bootstrap-expect to found one")
	case len(c.Secrets) == 0 && !view.Fresh() && (len(members) > 1 || !view.Admitted()):
		return fmt.Errorf("%s belongs to a cluster with other nodes. Give its --cluster-secret, or use another --data-dir to run alone", c.Dir)
	}
	return nil
}

// member returns the node as the roster has it, or as it will ask to be admitted.
func (c Config) member(view *disk.View) ring.Member {
	member, listed := ring.Find(view.Roster.Everyone(), view.Self.ID)
	if !listed {
		return ring.Member{ID: view.Self.ID, Name: cmp.Or(c.Name, c.defaultName(view.Self.ID)), Zone: c.Zone}
	}
	if c.Replicas != view.Charter.Replicas {
		c.Logger.Info("the number of replicas was fixed at founding, and --replicas is ignored", "replicas", view.Charter.Replicas)
	}
	if cmp.Or(c.Name, member.Name) != member.Name || cmp.Or(c.Zone, member.Zone) != member.Zone {
		c.Logger.Warn("a member keeps the name and zone that it was admitted with; to change them, add a new node and remove this one", "name", member.Name, "zone", member.Zone)
	}
	return member
}

func (c Config) defaultName(id ring.ID) string {
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort(c.GossipListen)
	if port == "0" {
		port = id.String()[:8] // a port that changes at every start would make a poor name
	}
	return cmp.Or(host, "node") + ":" + port
}
