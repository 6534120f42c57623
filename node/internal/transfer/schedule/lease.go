package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/slugring/slugring/node/internal/transfer/schedule/record"
)

const (
	maxErrorRunes = 600
	// releaseTimeout bounds the last write of an attempt, which a node that stops waits for.
	releaseTimeout = 5 * time.Second
)

// limits are times by each node's monotonic clock, so no two clocks need agree.
type limits struct {
	// The holder writes the state every renew, and gives up when it has not managed to for hold.
	// Another node takes over a state that has not changed for lease.
	renew, hold, lease time.Duration
	// stall is how long an attempt may move no data, and unwind how long one that was given up has to end.
	stall, unwind time.Duration
}

var defaultLimits = limits{renew: 2 * time.Second, hold: 12 * time.Second, lease: 15 * time.Second, stall: 10 * time.Minute, unwind: 5 * time.Second}

var errLeaseLost = errors.New("another node has taken over")

// outcome may have both: a backup that is whole, and an error of the pruning.
type outcome struct {
	backup *record.Backup
	err    error
}

// attempt takes the lease, unless the state has moved on from sequence, and then a backup.
func (s *Scheduler) attempt(ctx context.Context, sequence uint64, now time.Time) error {
	lease, began := &record.Lease{Id: rand.Uint64(), Node: s.node}, time.Now()
	work := &job{plan: s.plan, store: s.store, log: s.log, cluster: s.cluster, now: now, progress: new(atomic.Uint64)}
	err := s.ledger.update(ctx, func(state *record.State) error {
		if state.Sequence != sequence {
			return errLeaseLost
		}
		if state.Lease != nil {
			fail(state, state.Lease.Node, now, errors.New("the node died or was cut off during the backup"))
		}
		state.Lease, work.fresh = lease, state.Last != nil && state.Failures == 0
		return nil
	})
	if err != nil {
		return err
	}
	result := s.hold(ctx, lease, began, work)
	if result.backup != nil {
		result.backup.Node, result.backup.Milliseconds = s.node, time.Since(began).Milliseconds()
		s.log.Info("a scheduled backup was taken", "file", result.backup.File, "links", result.backup.Links, "bytes", result.backup.Bytes)
	}
	failed := result.err != nil && ctx.Err() == nil // a node that is told to stop only hands the lease back
	if failed {
		s.log.Error("a scheduled backup failed", "to", s.plan.To.String(), "error", result.err)
	}
	release, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return s.ledger.update(release, whileHolding(lease, func(state *record.State) {
		state.Lease, state.Last = nil, cmp.Or(result.backup, state.Last)
		if failed {
			fail(state, s.node, now.Add(time.Since(began)), result.err)
		} else if result.backup != nil {
			state.Failures = 0
		}
	}))
}

// hold renews the lease while the backup is taken.
func (s *Scheduler) hold(ctx context.Context, lease *record.Lease, granted time.Time, work *job) outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	expiry := time.AfterFunc(s.limits.hold-time.Since(granted), func() { cancel(errors.New("the node lost touch with the cluster")) })
	defer expiry.Stop()
	done := make(chan outcome, 1)
	go func() { done <- work.run(ctx) }()

	renewals := time.NewTicker(s.limits.renew)
	defer renewals.Stop()
	progress, movedAt := uint64(0), time.Now()
	for {
		select {
		case result := <-done:
			if result.err != nil {
				result.err = cmp.Or(context.Cause(ctx), result.err)
			}
			return result
		case <-ctx.Done():
			select {
			case result := <-done:
				return outcome{result.backup, context.Cause(ctx)}
			case <-time.After(s.limits.unwind):
				s.stuck = done
				return outcome{err: context.Cause(ctx)}
			}
		case <-renewals.C:
		}
		if moved := work.progress.Load(); moved != progress {
			progress, movedAt = moved, time.Now()
		} else if time.Since(movedAt) > s.limits.stall {
			cancel(fmt.Errorf("no data has moved to or from %s for %s", s.plan.To, s.limits.stall))
		}
		sent := time.Now()
		if err := s.ledger.update(ctx, whileHolding(lease, func(*record.State) {})); err == nil {
			expiry.Reset(s.limits.hold - time.Since(sent))
		} else if errors.Is(err, errLeaseLost) {
			cancel(err)
		}
	}
}

func whileHolding(lease *record.Lease, change func(*record.State)) func(*record.State) error {
	return func(state *record.State) error {
		if state.Lease.GetId() != lease.Id {
			return errLeaseLost
		}
		change(state)
		return nil
	}
}

// fail records an error as one short line, since its text may be a foreign server's.
func fail(state *record.State, node string, at time.Time, err error) {
	words := strings.FieldsFunc(err.Error(), func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) })
	text := []rune(strings.Join(words, " "))
	state.Failure = &record.Failure{Node: node, At: at.Unix(), Error: string(text[:min(len(text), maxErrorRunes)])}
	state.Failures++
}
