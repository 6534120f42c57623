package client

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/node/internal/problem"
)

// Patience carries a long job through a node's restart or a lost majority.
// It is for calls that are harmless to repeat.
type Patience struct {
	// Limit is how long one call may go on failing.
	Limit time.Duration
	// answered is false while a mistyped --url is the likelier cause of silence.
	answered atomic.Bool
}

// Do repeats call until it succeeds, fails for good, or has failed for Limit.
func (p *Patience) Do(ctx context.Context, call func() error) error {
	deadline := time.Now().Add(p.Limit)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := call()
		if !p.mayPass(err) || time.Now().Add(pause).After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *Patience) mayPass(err error) bool {
	why, refused := errors.AsType[*problem.Problem](err)
	if err != nil && !refused {
		return p.answered.Load()
	}
	p.answered.Store(true)
	return refused && (why.Status == http.StatusTooManyRequests || http.StatusBadGateway <= why.Status && why.Status <= http.StatusGatewayTimeout)
}
