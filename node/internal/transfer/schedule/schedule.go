// Package schedule takes a cluster's backups by itself. Any node that finds one due takes a lease
// on it, writes it, reads it back, and only then deletes old ones.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/transfer/schedule/record"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

const (
	pollEvery = 10 * time.Second
	// The pause after a failure doubles from firstRetry to lastRetry.
	firstRetry, lastRetry = 30 * time.Second, time.Hour
	// clockSlack is how far the time that the nodes agree on may seem to go back.
	clockSlack = time.Minute
)

// Plan is the flags of one node.
type Plan struct {
	To    storage.Location
	Every time.Duration
	Keep  int
}

// String is empty for the zero Plan.
func (p Plan) String() string {
	if p.To == nil {
		return ""
	}
	return fmt.Sprintf("%s every %s keeping %d", p.To, duration.Format(p.Every), p.Keep)
}

// covers reports whether a backup that began then is the one of the present interval. Intervals count from
// midnight UTC, so the time of day does not drift. A date that a wrong clock put in the future covers nothing.
func (p Plan) covers(began, now time.Time) bool {
	return !now.Truncate(p.Every).After(began) && began.Before(now.Add(clockSlack))
}

// isDue reports whether the node should try now, if nobody else does.
func (p Plan) isDue(state *record.State, node string, now time.Time) bool {
	if state.Last != nil && p.covers(time.Unix(state.Last.Began, 0), now) {
		return false
	}
	if state.Failures == 0 {
		return true
	}
	pause := min(firstRetry<<min(state.Failures-1, 10), lastRetry, p.Every)
	if state.Failure.GetNode() == node {
		pause += 2 * p.pollEvery() // the fault may be this node's own, so the others go first
	}
	return now.Sub(time.Unix(state.Failure.GetAt(), 0)).Abs() >= pause
}

func (p Plan) pollEvery() time.Duration { return min(pollEvery, p.Every/4) }

// Scheduler is one node's part in the schedule.
type Scheduler struct {
	plan   Plan
	store  *kv.Store
	ledger *ledger
	clock  *clock.Clock
	log    *slog.Logger
	limits limits

	// The rest belongs to Run.
	node, cluster string
	// The state has had this sequence since unchangedSince, by this node's monotonic clock.
	sequence       uint64
	unchangedSince time.Time
	// stuck is open while an attempt that was given up is still in a system call, as on a dead NFS mount.
	stuck chan outcome
}

// New returns a scheduler that does nothing until it is run.
func New(store *kv.Store, plan Plan, clock *clock.Clock, log *slog.Logger) *Scheduler {
	return &Scheduler{plan: plan, store: store, ledger: &ledger{store: store}, clock: clock, log: log, limits: defaultLimits}
}

// Run takes the backups that fall to this node, until ctx ends. The node must be a member.
func (s *Scheduler) Run(ctx context.Context) {
	for {
		if err := s.poll(ctx); err != nil && ctx.Err() == nil {
			s.log.Debug("cannot tell whether a backup is due", "error", err)
		}
		select {
		case <-time.After(s.plan.pollEvery()/2 + rand.N(s.plan.pollEvery()/2)):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Scheduler) poll(ctx context.Context) error {
	if s.node == "" {
		status := s.store.Status(ctx)
		for _, node := range status.Nodes {
			if node.Self {
				s.node, s.cluster = node.Name, status.Cluster
			}
		}
	}
	state, mayWrite, err := s.ledger.read(ctx, s.node)
	if err != nil {
		return err
	}
	if state.Sequence != s.sequence || s.unchangedSince.IsZero() {
		s.sequence, s.unchangedSince = state.Sequence, time.Now()
	}
	leased := state.Lease != nil && time.Since(s.unchangedSince) < s.limits.lease
	if !mayWrite || leased || s.isStuck() {
		return nil
	}
	// This node's clock spares it the question to the others. Theirs decide, since a name's date decides what is deleted.
	if state.Lease == nil && !s.plan.isDue(state, s.node, s.clock.Now()) {
		return nil
	}
	now, err := s.agreedTime(ctx)
	if err != nil || state.Lease == nil && !s.plan.isDue(state, s.node, now) {
		return err
	}
	return s.attempt(ctx, state.Sequence, now)
}

func (s *Scheduler) agreedTime(ctx context.Context) (time.Time, error) {
	if s.store.Level() < sharedFrom { // first-release nodes do not tell theirs
		return s.clock.Now(), nil
	}
	return s.store.AgreedTime(ctx)
}

func (s *Scheduler) isStuck() bool {
	select {
	case <-s.stuck:
		s.stuck = nil
	default:
	}
	return s.stuck != nil
}
