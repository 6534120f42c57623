package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/slugring/slugring/node/client/code"
)

const (
	createTries = 3
	createPause = 100 * time.Millisecond
)

// idempotencyKey is the context key under which postOnce passes the header's value to stream.
type idempotencyKey struct{}

// postOnce sends a create or a batch under key, or else a random one, and sends it again while its outcome is unknown.
func (c *Client) postOnce(ctx context.Context, path, key string, body, result any) error {
	ctx = context.WithValue(ctx, idempotencyKey{}, cmp.Or(key, rand.Text()))
	for tries := 1; ; tries++ {
		err := c.Call(ctx, http.MethodPost, path, body, result)
		why, refused := errors.AsType[*Problem](err)
		if unknown := errors.Is(err, ErrNoAnswer) || refused && why.Code == code.OutcomeUnknown; !unknown || tries == createTries {
			return err
		}
		select {
		case <-time.After(createPause):
		case <-ctx.Done():
			return err
		}
	}
}
