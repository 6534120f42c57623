package mirror

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"golang.org/x/time/rate"
)

const (
	// Lease is how long a confirmation lasts, and so how long Current can miss an acknowledged write.
	Lease = 10 * time.Second

	pollEvery  = 3 * time.Second
	retryEvery = 250 * time.Millisecond
	// rereadEvery bounds how long a commit that nobody announced goes unseen.
	rereadEvery = 10 * time.Second
	// startPatience is how long a node that starts with a saved copy looks for a newer one.
	startPatience = 3 * time.Second
)

// ErrUnconfirmed means that too few nodes answered to tell whether the copy is the newest.
var ErrUnconfirmed = errors.New("too few nodes answered to confirm this node's copy")

// Known is closed once Run has confirmed the copy. A node that reaches no majority must
// still serve, so it is also closed after 3 s, with the newest copy that is in reach.
func (m *Mirror[T]) Known() <-chan struct{} { return m.known }

// Current returns the document with every write that was acknowledged more than
// Lease ago, or ErrUnconfirmed. It usually reads only memory.
func (m *Mirror[T]) Current(ctx context.Context) (T, error) {
	if m.leased() {
		return m.Get(), nil
	}
	return m.Newest(ctx)
}

// Newest returns the document with every write that was acknowledged before the call, or ErrUnconfirmed.
func (m *Mirror[T]) Newest(ctx context.Context) (T, error) {
	_, err := m.Read(ctx)
	if errors.Is(err, kv.ErrUnavailable) {
		err = m.check(ctx, "poll", m.poll)
	}
	return m.Get(), err
}

// Read returns the document as a majority of its replicas had it at some moment after the call began.
func (m *Mirror[T]) Read(ctx context.Context) (T, error) {
	err := m.check(ctx, "read", func(ctx context.Context) error {
		value, err := m.store.Read(ctx, m.key)
		if err != nil {
			return err
		}
		return m.adopt(value)
	})
	return m.Get(), err
}

func (m *Mirror[T]) leased() bool {
	at := m.confirmedAt.Load()
	return at != nil && time.Since(*at) < Lease
}

// check confirms the copy by a run of refresh that begins after the call. Concurrent callers
// share one run, so it does not end with any caller's context; the store bounds its time.
func (m *Mirror[T]) check(ctx context.Context, name string, refresh func(context.Context) error) error {
	// The first run may have begun before this call. The second cannot have.
	for range 2 {
		ours := false
		done := m.checks.DoChan(name, func() (any, error) {
			ours = true
			began := time.Now()
			err := refresh(context.WithoutCancel(ctx))
			if err == nil {
				m.confirmedAt.Store(&began)
			}
			return nil, err
		})
		select {
		case result := <-done:
			if ours || result.Err != nil {
				return result.Err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (m *Mirror[T]) keepConfirmed(ctx context.Context, log *slog.Logger) {
	started, closeKnown := time.Now(), sync.OnceFunc(func() { close(m.known) })
	warn := rate.Sometimes{Interval: time.Minute}
	var readAt time.Time
	for {
		// A poll moves the document only when it has changed, and a read always does.
		confirmed, pause := m.check(ctx, "poll", m.poll) == nil, pollEvery
		if (!confirmed || time.Since(readAt) > rereadEvery) && m.store.Reachable(m.key) {
			_, err := m.Read(ctx)
			confirmed, readAt = confirmed || err == nil, time.Now()
			if err != nil && !errors.Is(err, kv.ErrUnavailable) && ctx.Err() == nil {
				warn.Do(func() { log.Warn("cannot read a register; keeping the copy in memory", "key", m.key, "error", err) })
			}
		}
		if confirmed || m.HasCopy() && time.Since(started) > startPatience {
			closeKnown()
		}
		if !confirmed {
			pause = retryEvery
		}
		if !sleep(ctx, pause) {
			return
		}
	}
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
