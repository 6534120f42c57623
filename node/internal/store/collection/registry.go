package collection

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

const (
	// Lease is how long a confirmation lasts, and so how long Current can miss an acknowledged write.
	Lease = mirror.Lease

	retryEvery = 100 * time.Millisecond
	// startTimeout is how long a node that starts with a saved copy looks for a newer one.
	startTimeout = 3 * time.Second
	// tombstoneGrace is far longer than a message with an older version can be under way.
	tombstoneGrace = 5 * time.Minute

	completeName = "collections/complete"
)

var (
	// ErrUnconfirmed means that too few nodes answered to tell whether this node's copy is the newest.
	ErrUnconfirmed = mirror.ErrUnconfirmed
	// ErrNotSpread means that a write is committed, but that most members did not answer.
	ErrNotSpread = mirror.ErrNotSpread
)

// Registry keeps all of a node's collections up to date, with one exchange for all of them.
type Registry struct {
	cluster *kv.Store
	log     *slog.Logger
	copies  *copies
	grace   time.Duration

	// complete is set once this node has had every record that was written before it joined.
	// Until then it answers no poll, or the nodes that join a small cluster could outvote it.
	complete  atomic.Bool
	confirmed mirror.Confirmation
	// agreedAt is the start of the last poll in which every member had the same records.
	agreedAt atomic.Pointer[time.Time]
	known    chan struct{}
	scans    atomic.Int32 // that have not finished, and need the tombstones
}

// OpenRegistry starts from the copies that were last saved, so that a node that restarts without a majority still has them.
func OpenRegistry(cluster *kv.Store, log *slog.Logger) (*Registry, error) {
	saved, err := loadCopies(cluster)
	if err != nil {
		return nil, err
	}
	complete, err := cluster.LoadLocal(completeName)
	if err != nil {
		return nil, err
	}
	r := &Registry{cluster: cluster, log: log, copies: saved, grace: tombstoneGrace, known: make(chan struct{})}
	r.complete.Store(complete != nil)
	cluster.Handle(digestQuestion, r.answerDigest)
	cluster.Handle(pullQuestion, r.answerPull)
	cluster.Handle(saveQuestion, r.answerSave)
	return r, nil
}

// Changed takes a notice from kv.Config.Changed, for any key. Every collection must be open.
func (r *Registry) Changed(key string, value kv.Value) {
	if r.copies.watchers[store.KindOf(key)] != nil {
		r.copies.adopt(key, copyOf(value))
	}
}

// Known is closed once Run has confirmed the copies. A node that reaches no majority must
// still serve, so it is also closed after 3 s, with the newest copies that are in reach.
func (r *Registry) Known() <-chan struct{} { return r.known }

// Run keeps the copies up to date and saved, until ctx ends. Call it once the node has joined.
func (r *Registry) Run(ctx context.Context) {
	closeKnown := sync.OnceFunc(func() { close(r.known) })
	if r.cluster.Level() < level {
		r.markComplete() // no record is older than this member
		closeKnown()
	}
	if r.cluster.AwaitLevel(ctx, level) != nil {
		return
	}
	var scanning sync.WaitGroup
	scanning.Go(func() { r.scanOnce(ctx) })
	scanning.Go(func() { r.cluster.OnForcedRemoval(ctx, func() { r.scanOnce(ctx) }) })
	for started, pause := time.Now(), time.Duration(0); sleep(ctx, pause); {
		pause = r.cluster.PollInterval()
		if r.confirm(ctx) != nil {
			pause = retryEvery
		}
		if r.leased() || r.complete.Load() && time.Since(started) > startTimeout {
			closeKnown()
		}
	}
	scanning.Wait()
	if err := r.copies.save(); err != nil {
		r.log.Warn("cannot save this node's copy of the keys, users and settings", "error", err)
	}
}

func (r *Registry) leased() bool { return r.confirmed.Leased() || r.cluster.Level() < level }

// confirm returns nil once the copies have every write that was acknowledged before the call.
func (r *Registry) confirm(ctx context.Context) error {
	if r.cluster.Level() < level {
		return nil
	}
	return r.confirmed.Check(ctx, "poll", r.poll)
}

func (r *Registry) markComplete() {
	if r.complete.Load() {
		return
	}
	// If the disk refuses, the next start only has to load the records again before it serves.
	if r.copies.save() == nil {
		_ = r.cluster.SaveLocal(completeName, []byte{1})
	}
	r.complete.Store(true)
}

// reread brings the copy of one register up to date, through a majority of its replicas.
func (r *Registry) reread(ctx context.Context, key string) error {
	before := r.copies.get(key)
	value, err := r.cluster.Read(ctx, key)
	switch {
	case err != nil:
	case value.Version == 0:
		r.copies.adopt(key, tombstone(before.version))
	case value.Version > before.version:
		r.copies.adopt(key, copyOf(value))
	}
	return err
}

// scanOnce compares the copies with the registers themselves. That loads a new node, finds a write that was
// committed just before every node that had heard of it lost power, and writes back what a forced removal has undone.
func (r *Registry) scanOnce(ctx context.Context) {
	r.scans.Add(1)
	defer r.scans.Add(-1)
	warn := rate.Sometimes{Interval: time.Minute}
	for pause := retryEvery; ; pause = min(2*pause, r.cluster.PollInterval()) {
		err := r.confirmed.Check(ctx, "scan", func(context.Context) error { return r.scan(ctx) })
		if err != nil && !errors.Is(err, kv.ErrUnavailable) && ctx.Err() == nil {
			warn.Do(func() {
				r.log.Warn("cannot read the keys, users and settings; keeping the copy in memory", "error", err)
			})
		}
		if err == nil || !sleep(ctx, pause) {
			return
		}
	}
}

func (r *Registry) scan(ctx context.Context) error {
	unseen := r.copies.liveKeys()
	for _, kind := range slices.Collect(maps.Keys(r.copies.watchers)) {
		for entry, err := range r.cluster.ScanAll(ctx, kv.Query{Prefix: kind.ListPrefix(""), Level: level}) {
			if err != nil {
				return err
			}
			// The copy may only have overtaken the page, which the round in writeBack finds out.
			if held := r.copies.get(entry.Key); held.outranks(entry.Value) {
				if err := r.writeBack(ctx, entry.Key, held); err != nil {
					return err
				}
			}
			r.copies.adopt(entry.Key, copyOf(entry.Value))
			delete(unseen, entry.Key)
		}
	}
	for key := range unseen {
		if err := r.reread(ctx, key); err != nil {
			return err
		}
	}
	r.markComplete()
	return nil
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
