package links

import (
	"context"
	"sync"
)

// linkLocks queues a node's changes to one link. Without it, each of n changes at once could start over n times.
type linkLocks struct {
	mu   sync.Mutex               // guards held
	held map[uint64]chan struct{} // by link ID; the channel is closed by unlock
}

// lock also reports whether another change came first.
func (l *linkLocks) lock(ctx context.Context, id uint64) (unlock func(), waited bool, err error) {
	done := make(chan struct{})
	l.mu.Lock()
	if l.held == nil {
		l.held = map[uint64]chan struct{}{}
	}
	before := l.held[id]
	l.held[id] = done
	l.mu.Unlock()
	unlock = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.held[id] == done {
			delete(l.held, id)
		}
		close(done)
	}
	if before == nil {
		return unlock, false, nil
	}
	select {
	case <-before:
		return unlock, true, nil
	case <-ctx.Done():
		// The next in the queue may now run beside an earlier one, which costs only a retry.
		unlock()
		return nil, true, ctx.Err()
	}
}
