package replica

import (
	"context"
	"runtime"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
)

// searchWait is within a caller's time-out, so that no search runs for a caller that has given up.
const searchWait = time.Second

// searchSlots keeps filtered scans and reductions to half of the processors. Every member may send them, and each reads thousands of records.
type searchSlots chan struct{}

func newSearchSlots() searchSlots { return make(searchSlots, max(1, runtime.GOMAXPROCS(0)/2)) }

func (s searchSlots) acquire(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, searchWait)
	defer cancel()
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, disk.ErrBusy
	}
}
