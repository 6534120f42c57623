// Package kv keeps replicated registers on Pebble: one small consensus register
// per key, on the replicas that ring names. It knows nothing of URLs, and
// imports only ring.
package kv

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/membership"
	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/repair"
	"github.com/slugring/slugring/kv/internal/replica"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Limits on what a register or a tally holds.
const (
	MaxKeyBytes  = 1 << 10
	MaxDataBytes = 1 << 20
)

var (
	// ErrUnavailable means that too few replicas answered, or that this node is
	// not a member yet. A write that returns it may or may not take effect.
	ErrUnavailable = quorum.ErrUnavailable
	// ErrTaken means that another value is committed under the key.
	ErrTaken = quorum.ErrTaken
	// ErrDiskFull means that free disk is below the floor.
	ErrDiskFull = quorum.ErrDiskFull
	// ErrTooLarge means that a key or its data is past its limit.
	ErrTooLarge = errors.New("too large to store")
	// ErrRemoved is why a node stops once it has left the roster.
	ErrRemoved = membership.ErrRemoved
	// ErrReplaced is why a node stops once another has taken its name, and so its place.
	ErrReplaced = membership.ErrReplaced
	// ErrWrittenOff is why a node stops, and does not start, once it has learnt that ForceRemove named it.
	ErrWrittenOff = disk.ErrWrittenOff
	// ErrNoSuchMember is how Remove refuses a name that is not in the roster.
	ErrNoSuchMember = membership.ErrNoSuchMember
	// ErrUnsafe is how Remove refuses what could lose links. The error's text gives the reason.
	ErrUnsafe = membership.ErrUnsafe
)

// Store is one node's view of the whole cluster's registers. Every call bounds
// its own time, so context.Background is a fine context.
type Store struct {
	disk     *disk.Disk
	network  peer.Network
	pacer    *clock.Pacer
	recency  *replica.Recency
	replica  *replica.Replica
	caller   *quorum.Caller
	repairer *repair.Repairer
	watcher  *repair.Watcher
	agent    *membership.Agent
	handlers handlers

	timeOfDay  func() time.Time
	gossipAddr string
	ended      chan error
	ctx        context.Context // ends at Close
	stop       context.CancelFunc
	running    sync.WaitGroup
	hangUp     func() // closes the network, after running has ended
	closeOnce  sync.Once
}

// Open opens the data directory and the cluster ports, and then founds, joins or
// rejoins in the background. Its errors name the cause and the flag that mends it.
func Open(config Config) (*Store, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	s, err := openDisk(config)
	if err != nil {
		return nil, err
	}
	if err = config.checkAgainst(s.disk.View()); err == nil {
		if len(config.Secrets) == 0 {
			err = s.runAlone(config)
		} else {
			err = s.runClustered(config)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openDisk(config Config) (*Store, error) {
	options := disk.Options{
		Dir: config.Dir, FS: config.FS, CacheBytes: config.CacheBytes, MemtableBytes: config.MemtableBytes, MinFreeBytes: config.MinFreeBytes,
		Level: config.Level, Schema: config.Schema, Edited: config.changed, Logger: config.Logger,
		Reopen: func(compacted tally.Tally) uint64 { return config.Reopen(Tally(compacted)) },
	}
	if schema, ok := config.Schema.(LeveledSchema); ok {
		options.IndexAt = schema.IndexAt
	}
	if schema, ok := config.Schema.(DroppingSchema); ok {
		options.Droppable, options.Expiry = schema.Droppable, schema.Expiry
	}
	if schema, ok := config.Schema.(QuietSchema); ok {
		options.Quiet = schema.Quiet
	}
	if schema, ok := config.Schema.(ReducingSchema); ok {
		options.Reducer = func(question []byte) (disk.Reducer, error) { return schema.Reducer(question) }
	}
	store, err := disk.Open(options)
	if err != nil {
		return nil, err
	}
	s := &Store{disk: store, ended: make(chan error, 1), hangUp: func() {}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s, nil
}

func (c Config) changed(key string, value register.Value) {
	c.Changed(key, Value{Version: value.Version, Data: valueOf(value).Data})
}

// assemble connects the parts. Nothing runs until start.
func (s *Store) assemble(config Config, self ring.Member, network peer.Network, discovery membership.Discovery, now clock.Clock) {
	s.network, s.pacer, s.recency = network, clock.NewPacer(now), replica.NewRecency(now)
	if s.timeOfDay = config.TimeOfDay; s.timeOfDay == nil {
		s.timeOfDay = now.Now
	}
	s.caller = quorum.New(s.ctx, s.disk, network, s.serve, now)
	s.repairer = &repair.Repairer{Disk: s.disk, Caller: s.caller, Clock: now, Pacer: s.pacer, Recency: s.recency, Logger: config.Logger}
	if config.TransferRate > 0 {
		s.repairer.TransferRate = rate.NewLimiter(rate.Limit(config.TransferRate), MinTransferRate)
	}
	s.watcher = &repair.Watcher{Disk: s.disk, Caller: s.caller, Clock: now}
	s.replica = replica.New(s.ctx, replica.Options{
		Disk: s.disk, Pacer: s.pacer, Recency: s.recency,
		Announced: config.changed, Progress: s.ownStatus, Answer: config.Answer, Question: s.answer, AllowedLevel: config.release().Allows(),
	})
	s.agent = membership.New(membership.Options{
		Disk: s.disk, Caller: s.caller, Network: network, Discovery: discovery, Clock: now, Logger: config.Logger,
		Self: self, Charter: config.charter(), Release: config.release(), BootstrapWait: config.BootstrapWait, ReplaceAfter: config.ReplaceAfter,
		JoinOnly: config.JoinOnly, FounderFlags: config.FounderFlags, CheckJoin: config.CheckJoin,
	})
}

func (s *Store) start() {
	s.running.Go(func() { s.end(s.agent.Run(s.ctx)) })
	for _, loop := range []func(context.Context){
		s.repairer.RunTransfers, s.repairer.RunRepair, s.repairer.RunRounds, s.repairer.RunSweeps, s.repairer.RunSpaceChecks,
		s.repairer.RunSpaceRecovery, s.repairer.RunLogRetirement, s.watcher.Run, s.agent.RunLevels,
		s.repairer.RunRebuilds, s.repairer.RunForgetting, s.repairer.RunReclaims,
	} {
		s.running.Go(func() { loop(s.ctx) })
	}
}

// serve answers a call from any node, this one too.
func (s *Store) serve(request *wire.Request, reply func(*wire.Reply)) {
	switch call := request.GetCall().(type) {
	case *wire.Request_Hello:
		reply(s.agent.Hello())
	case *wire.Request_Vote:
		s.replica.Spawn(reply, func() { reply(s.agent.Vote(call.Vote)) })
	case *wire.Request_Status:
		if s.agent.StaysOut() {
			reply(wire.Failure(errors.New("this node may not join yet")))
			return
		}
		s.replica.Serve(request, reply)
	default:
		s.replica.Serve(request, reply)
	}
}

func (s *Store) end(cause error) {
	if cause == nil {
		return
	}
	select {
	case s.ended <- cause:
	default:
	}
}

// Joined is closed once this node is a member. A node with no secret, or one
// that was a member before, is a member when Open returns.
func (s *Store) Joined() <-chan struct{} {
	return s.agent.Joined()
}

// Ended yields, once, why this node cannot go on: ErrRemoved after a drain, ErrReplaced, ErrWrittenOff, or a fault of setup.
func (s *Store) Ended() <-chan error {
	return s.ended
}

// Close stops the node. It stays a member.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		s.stop()
		s.running.Wait()
		if s.caller != nil {
			s.caller.Wait()
		}
		s.hangUp()
		if s.replica != nil {
			s.replica.Close()
		}
	})
	return s.disk.Close()
}

// GossipAddr is what other nodes can join; empty without a secret.
func (s *Store) GossipAddr() string {
	return s.gossipAddr
}

// Settings returns the founder's Config.Settings, once joined and in Config.CheckJoin.
func (s *Store) Settings() []byte {
	return s.disk.View().Charter.Settings
}

// Lane returns a number that no other node has had or will have, once joined. It
// never changes while the Store is open, but may differ after a restart.
func (s *Store) Lane() uint16 {
	return s.agent.Lane()
}

// LoadLocal returns what SaveLocal stored under name, or nil.
func (s *Store) LoadLocal(name string) ([]byte, error) {
	return s.disk.LoadLocal(name)
}

// SaveLocal syncs data to this node's disk alone.
func (s *Store) SaveLocal(name string, data []byte) error {
	return s.disk.SaveLocal(name, data)
}

// Yielder returns a function that does nothing.
//
// Deprecated: Go's scheduler preempts a long loop, so the loop need not yield.
func (s *Store) Yielder() (yield func()) { return func() {} }
