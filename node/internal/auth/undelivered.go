package auth

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/slugring/slugring/node/internal/store/mirror"
)

const withdrawEvery = time.Second

// undelivered holds the keys whose create failed with an unknown outcome, or whose
// caller left. Nobody has their tokens, so they own no links and can be deleted.
type undelivered struct {
	mu    sync.Mutex
	names map[string]string // by the hash of the token
}

func (u *undelivered) add(name string, hash Hash) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.names) < maxKeys {
		u.names[string(hash)] = name
	}
}

func (u *undelivered) has(hash Hash) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	_, has := u.names[string(hash)]
	return has
}

func (u *undelivered) all() map[string]string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.names)
}

func (u *undelivered) forget(withdrawn map[string]string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for hash := range withdrawn {
		delete(u.names, hash)
	}
}

// Run keeps this node's copy of the keys current, and deletes the undelivered ones, until ctx ends.
func (k *Keys) Run(ctx context.Context, log *slog.Logger) {
	var mirroring sync.WaitGroup
	defer mirroring.Wait()
	mirroring.Go(func() { k.Mirror.Run(ctx, log) })
	for {
		select {
		case <-time.After(withdrawEvery):
			k.withdraw(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// withdraw writes even if it finds none of the keys: a minority may have accepted
// one, and only a newer version keeps a later round from committing it.
func (k *Keys) withdraw(ctx context.Context) {
	names := k.undelivered.all()
	if len(names) == 0 {
		return
	}
	err := k.Update(ctx, func(keys *keyRing) error {
		for hash, name := range names {
			if (*keys)[name].Hash.equal(Hash(hash)) {
				delete(*keys, name)
			}
		}
		return nil
	})
	if err == nil || errors.Is(err, mirror.ErrNotSpread) {
		k.undelivered.forget(names)
	}
}
