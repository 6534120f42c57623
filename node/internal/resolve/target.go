package resolve

import (
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

// Target is the part of a link that a visit needs. It is shared and never
// changes, so its strings are safe to keep.
type Target struct {
	Slug, Destination string
	ID                uint64 // as link.Link.ID
	Status            uint16
	ForwardQuery      bool
	Deleted           bool

	refreshing atomic.Bool
	expiresAt  int64 // in Unix microseconds; 0 is never
	version    uint64
	freshUntil atomic.Int64 // on the cache's clock
}

func newTarget(slug string, value kv.Value) (*Target, error) {
	l, err := link.Decode(slug, value)
	if err != nil {
		return nil, err
	}
	target := &Target{
		Slug: slug, Destination: l.Destination, ID: l.ID, Status: uint16(l.RedirectStatus),
		ForwardQuery: l.ForwardQuery, Deleted: l.Deleted, version: l.Version,
	}
	if !l.ExpiresAt.IsZero() {
		target.expiresAt = max(1, l.ExpiresAt.UnixMicro())
	}
	return target, nil
}

// Lifetime returns how long the link has left, up to limit. It has expired if that is not positive.
func (t *Target) Lifetime(now time.Time, limit time.Duration) time.Duration {
	if t.expiresAt == 0 {
		return limit
	}
	return min(limit, time.UnixMicro(t.expiresAt).Sub(now))
}
