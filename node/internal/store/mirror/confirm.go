package mirror

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"golang.org/x/time/rate"
)

const (
	retryEvery = 250 * time.Millisecond
	// rereadEvery bounds how long a commit that nobody announced goes unseen.
	rereadEvery = 10 * time.Second
	// startTimeout is how long a node that starts with a saved copy looks for a newer one.
	startTimeout = 3 * time.Second
)

// ErrUnconfirmed means that too few nodes answered to tell whether the copy is the newest.
var ErrUnconfirmed = fmt.Errorf("cannot confirm this node's copy: %w", kv.ErrUnavailable)

// Known is closed once Run has confirmed the copy. A node that reaches no majority must
// still serve, so it is also closed after 3 s, with the newest copy that is in reach.
func (m *Mirror[T]) Known() <-chan struct{} { return m.known }

// Current returns the document with every write that was acknowledged more than
// Lease ago, or ErrUnconfirmed. It usually reads only memory.
func (m *Mirror[T]) Current(ctx context.Context) (T, error) {
	if m.confirmed.Leased() {
		return m.Get(), nil
	}
	return m.Newest(ctx)
}

// Newest returns the document with every write that was acknowledged before the call, or ErrUnconfirmed.
func (m *Mirror[T]) Newest(ctx context.Context) (T, error) {
	_, err := m.Read(ctx)
	if errors.Is(err, kv.ErrUnavailable) {
		err = m.confirmed.Check(ctx, "poll", m.poll)
	}
	return m.Get(), err
}

// Read returns the document as a majority of its replicas had it at some moment after the call began.
func (m *Mirror[T]) Read(ctx context.Context) (T, error) {
	err := m.confirmed.Check(ctx, "read", func(ctx context.Context) error {
		held := m.value()
		value, err := m.store.Read(ctx, m.key)
		if err == nil && value.Version < held.Version {
			value, err = m.writeBack(ctx, held)
		}
		if err != nil {
			return err
		}
		return m.adopt(value)
	})
	return m.Get(), err
}

// writeBack stores a copy that a forced removal has taken from the register, and returns what that holds then.
func (m *Mirror[T]) writeBack(ctx context.Context, held kv.Value) (kv.Value, error) {
	value, err := m.store.Update(ctx, m.key, func(current kv.Value) ([]byte, error) {
		if current.Version >= held.Version {
			return nil, errOutdated
		}
		return held.Data, nil
	})
	if errors.Is(err, errOutdated) {
		err = nil
	}
	return value, err
}

func (m *Mirror[T]) keepConfirmed(ctx context.Context, log *slog.Logger) {
	started, closeKnown := time.Now(), sync.OnceFunc(func() { close(m.known) })
	warn := rate.Sometimes{Interval: time.Minute}
	var readAt time.Time
	for {
		// A poll moves the document only when it has changed, and a read always does.
		confirmed, pause := m.confirmed.Check(ctx, "poll", m.poll) == nil, m.store.PollInterval()
		if (!confirmed || time.Since(readAt) > rereadEvery) && m.store.Reachable(m.key) {
			_, err := m.Read(ctx)
			confirmed, readAt = confirmed || err == nil, time.Now()
			if err != nil && !errors.Is(err, kv.ErrUnavailable) && ctx.Err() == nil {
				warn.Do(func() { log.Warn("cannot read a register; keeping the copy in memory", "key", m.key, "error", err) })
			}
		}
		if confirmed || m.HasCopy() && time.Since(started) > startTimeout {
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
