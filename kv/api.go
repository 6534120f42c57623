// Package kv keeps replicated registers on Pebble: one small consensus register
// per key, on the replicas that ring names. It knows nothing of URLs, and
// imports only ring.
package kv

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Limits on what a register or a tally holds.
const (
	MaxKeyBytes  = 1 << 10
	MaxDataBytes = 1 << 20
)

var (
	// ErrUnavailable means that too few replicas answered, or that this node is
	// not a member yet. A write that returns it may or may not take effect.
	ErrUnavailable = errors.New("too few replicas answered")
	// ErrTaken means that another value is committed under the key.
	ErrTaken = errors.New("the key is taken")
	// ErrDiskFull means that free disk is below the floor.
	ErrDiskFull = errors.New("free disk is below the floor")
	// ErrTooLarge means that a key or its data is past its limit.
	ErrTooLarge = errors.New("too large to store")
	// ErrRemoved is why a node stops once it has left the roster.
	ErrRemoved = errors.New("this node was removed from the cluster")
	// ErrNoSuchMember and ErrUnsafe are how Remove refuses. The error's text gives the reason.
	ErrNoSuchMember = errors.New("no such member")
	ErrUnsafe       = errors.New("not safe")
)

// Config says where a node keeps its data and how it finds its cluster.
type Config struct {
	Dir          string
	FS           vfs.FS // nil is the real disk
	CacheBytes   int64  // Pebble's block cache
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

// Value is a committed state of a register. Version 0 means that it has none;
// the first value has version 1.
type Value struct {
	Version uint64
	Data    []byte
}

// Entry is a key and its value.
type Entry struct {
	Key string
	Value
}

// Store is one node's view of the whole cluster's registers. Every call bounds
// its own time, so context.Background is a fine context.
type Store struct{}

// Open opens the data directory and the cluster ports, and then founds, joins or
// rejoins in the background. Its errors name the cause and the flag that mends it.
func Open(config Config) (*Store, error) { panic("pending") }

// Joined is closed once this node is a member. A node with no secret, or one
// that was a member before, is a member when Open returns.
func (s *Store) Joined() <-chan struct{} { panic("pending") }

// Ended yields, once, why this node cannot go on: ErrRemoved after a drain, or a fault of setup.
func (s *Store) Ended() <-chan error { panic("pending") }

// Close stops the node. It stays a member.
func (s *Store) Close() error { panic("pending") }

// GossipAddr is what other nodes can join; empty without a secret.
func (s *Store) GossipAddr() string { panic("pending") }

// Settings returns the founder's Config.Settings, once joined.
func (s *Store) Settings() []byte { panic("pending") }

// Lane returns a number that no other node has had or will have, once joined. It
// never changes while the Store is open, but may differ after a restart.
func (s *Store) Lane() uint16 { panic("pending") }

// LoadLocal returns what SaveLocal stored under name, or nil.
func (s *Store) LoadLocal(name string) ([]byte, error) { panic("pending") }

// SaveLocal syncs data to this node's disk alone.
func (s *Store) SaveLocal(name string, data []byte) error { panic("pending") }

// Reachable reports whether a majority of the key's replicas look alive.
func (s *Store) Reachable(key string) bool { panic("pending") }

// Claim is Create in one round trip. In the life of the cluster it may be called
// only once for a key, on one node; Create and Update may race with it freely.
// Draw another key only after ErrTaken: after ErrUnavailable the value may commit.
func (s *Store) Claim(ctx context.Context, key string, data []byte) (Value, error) {
	panic("pending")
}

// Create gives a register its first value, or returns its committed value and ErrTaken.
func (s *Store) Create(ctx context.Context, key string, data []byte) (Value, error) {
	panic("pending")
}

// Update replaces a register's value, or its lack of one, with what change makes
// of it. change may run several times and takes effect at most once. If it
// returns an error, Update returns that and the committed value that it was
// given. Even a refused Update stores a promise, so Read first if the key may not exist.
func (s *Store) Update(ctx context.Context, key string, change func(current Value) ([]byte, error)) (Value, error) {
	panic("pending")
}

// Read returns the newest committed value, as a majority sees it. It stores nothing for an unknown key.
func (s *Store) Read(ctx context.Context, key string) (Value, error) { panic("pending") }

// Local returns this node's own committed copy without touching the network,
// if it has one and is caught up with its peers. With sole true this node is the
// key's only replica, and the answer is final even when it is version 0.
func (s *Store) Local(key string) (value Value, ok, sole bool) { panic("pending") }

// Lookup is the quick read, for when Local had no final answer. It takes one
// caught-up replica's word (the owner's, hedged) for a committed value that
// passes suffices, and asks a majority otherwise. Cut off from a majority it
// returns any committed value that it can find and that suffices, or ErrUnavailable.
// The value is at most 15 s behind once faults have ended.
func (s *Store) Lookup(ctx context.Context, key string, suffices func(Value) bool) (Value, error) {
	panic("pending")
}

// Query asks for a page of the index.
type Query struct {
	Prefix string // of the terms
	After  string // a Page's Next, or empty
	Filter []byte // for Schema.Matches; empty matches all
	Limit  int    // 1 to 1,000
}

// Page is part of a Scan. Each node does bounded work for it, so it may be short
// or empty and still have a Next. Next is binary, works on any node, and is empty at the end.
type Page struct {
	Entries []Entry
	Next    string
}

// Scan merges the members' indexes. It needs a majority of every partition.
func (s *Store) Scan(ctx context.Context, query Query) (Page, error) { panic("pending") }

// Tally is a running total that one origin keeps for a key and a bucket. Of two
// with the same key, bucket and origin, replicas keep the higher Total, with its
// Detail. The key need not have a register. Origin 0 is reserved for Fold.
type Tally struct {
	Key            string
	Bucket, Origin uint64
	Total          uint64
	Detail         []byte
}

// AddTallies stores tallies, batched by replica, and returns the indexes of
// those that a majority has not synced. Sending one again is harmless.
func (s *Store) AddTallies(ctx context.Context, tallies []Tally) (failed []int) { panic("pending") }

// Tallies merges a majority's tallies for a key, ordered by bucket and origin.
func (s *Store) Tallies(ctx context.Context, key string) ([]Tally, error) { panic("pending") }

// Fold visits the keys that this node owns, and replaces each one's tallies in
// buckets up to and including through (an earlier fold among them) by a single
// tally of origin 0 and bucket through, with the sum of their totals and the detail
// that merge returns. Tallies that arrive later for those buckets are dropped.
func (s *Store) Fold(ctx context.Context, through uint64, merge func([]Tally) (detail []byte)) error {
	panic("pending")
}

// Visitor receives a whole cluster's contents, partition by partition. An error stops the walk.
type Visitor struct {
	Entry func(Entry) error
	Tally func(Tally) error
}

// Walk visits, once each and in bounded memory, every register and tally that was
// acknowledged before it began. It fails if a partition lacks a majority. Only ctx bounds its time.
func (s *Store) Walk(ctx context.Context, visit Visitor) error { panic("pending") }

// Salvaged says how much of a cluster the salvaged directories covered.
type Salvaged struct {
	Settings   []byte
	Partitions int
	Minority   int // partitions with too few copies to be sure of their newest writes
	Lost       int // partitions with no copy
}

// Salvage walks the data directories of stopped nodes of one cluster, without changing them.
func Salvage(ctx context.Context, dirs []string, visit Visitor) (Salvaged, error) { panic("pending") }

// Ask puts a question to Config.Answer on every member, this one too, and returns
// the answers that came within a second, by member name, and how many did not.
func (s *Store) Ask(ctx context.Context, question []byte) (answers map[string][]byte, missing int) {
	panic("pending")
}

// Owns reports whether this node is the first of the key's replicas that looks alive.
func (s *Store) Owns(key string) bool { panic("pending") }

// Status is the cluster as one node sees it.
type Status struct {
	Cluster  string // empty until this node has one
	Roster   uint64
	Stable   bool
	Replicas int
	Waiting  string // what this node waits for, until it is a member
	// Unavailable of the Partitions lack a live majority.
	Partitions, Unavailable int
	Nodes                   []NodeStatus
}

// NodeStatus is one member. Of one that is not Alive, only the roster's facts are known.
type NodeStatus struct {
	Name, Zone, Addr string
	State            string // "member", "joining" or "leaving"
	Self, Alive      bool
	Share            float64 // of all partitions, the part that it holds a replica of
	Count            uint64  // values that Schema.Index counts
	DiskLow          bool
	FreeBytes        uint64
	// Copied of ToCopy partitions are done in the transfer that is running.
	Copied, ToCopy int
	// Received is how many records transfer and repair have brought since it started.
	Received uint64
}

// Status asks every member for its state. It needs no majority and takes at most a second.
func (s *Store) Status(ctx context.Context) Status { panic("pending") }

// Remove begins to drain a live member or write off a dead one, and returns when the change is decided.
func (s *Store) Remove(ctx context.Context, name string) error { panic("pending") }

// Metrics are this node's own counters, since it started, and gauges.
type Metrics struct {
	FastRounds, FullRounds, Conflicts, Unavailable uint64
	Roster                                         uint64
	Stable                                         bool
	Members, MembersAlive                          int
	Count                                          uint64
	Copied, ToCopy                                 int
	TransferRecords, RepairRecords                 uint64
	RepairBytes, RepairPasses                      uint64
	SinceCaughtUp                                  time.Duration
	FreeBytes, DiskBytes                           uint64
	DiskLow                                        bool
	ReadAmplification                              int
	CompactionDebtBytes, MemtableBytes             uint64
	BlockCacheHits, BlockCacheMisses               uint64
}

// Metrics touches no network.
func (s *Store) Metrics() Metrics { panic("pending") }
