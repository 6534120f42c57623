package client

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

// Retry carries a long job through a node's restart or a lost majority.
// It is for calls that are harmless to repeat.
type Retry struct {
	// Limit is how long one call may go on failing.
	Limit time.Duration
	// answered is false while a mistyped URL is the likelier cause of silence.
	answered atomic.Bool
}

// Do repeats call until it succeeds, fails for good, or has failed for Limit.
func (r *Retry) Do(ctx context.Context, call func() error) error {
	deadline := time.Now().Add(r.Limit)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := call()
		if !r.mayPass(err) || time.Now().Add(pause).After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *Retry) mayPass(err error) bool {
	why, refused := errors.AsType[*Problem](err)
	if err != nil && !refused {
		return r.answered.Load()
	}
	r.answered.Store(true)
	return refused && (why.Status == http.StatusTooManyRequests || http.StatusBadGateway <= why.Status && why.Status <= http.StatusGatewayTimeout)
}
