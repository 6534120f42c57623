package mirror

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// Lease is how long a confirmation lasts, and so how long Current can miss an acknowledged write.
const Lease = 10 * time.Second

// Confirmation is when a copy was last known to be the newest. The zero Confirmation is never.
type Confirmation struct {
	// at is a time such that the copy has every write acknowledged before it.
	at     atomic.Pointer[time.Time]
	checks singleflight.Group
}

// Leased reports whether that was less than Lease ago.
func (c *Confirmation) Leased() bool {
	at := c.at.Load()
	return at != nil && time.Since(*at) < Lease
}

// Check confirms the copy by a run of refresh that begins after the call. Concurrent callers with
// one name share a run, so it does not end with any caller's context; the store bounds its time.
func (c *Confirmation) Check(ctx context.Context, name string, refresh func(context.Context) error) error {
	// The first run may have begun before this call. The second cannot have.
	for range 2 {
		ours := false
		done := c.checks.DoChan(name, func() (any, error) {
			ours = true
			began := time.Now()
			err := refresh(context.WithoutCancel(ctx))
			if last := c.at.Load(); err == nil && (last == nil || last.Before(began)) {
				c.at.Store(&began)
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
