package auth

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/slugring/slugring/node/internal/store/collection"
)

const withdrawEvery = time.Second

var errAnotherKey = errors.New("the name is not that of the undelivered key")

// undelivered holds the keys whose create failed with an unknown outcome, or whose
// caller left. Nobody has their tokens, so they own no links and can be deleted.
type undelivered struct {
	mu    sync.Mutex
	names map[string]string // by the hash of the token
}

func (u *undelivered) add(name string, hash Hash) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.names) < maxKeysAtLevel1 {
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

func (u *undelivered) forget(hash string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.names, hash)
}

// Run keeps this node's copy of the keys current, and deletes the undelivered ones, until ctx ends.
func (k *Keys) Run(ctx context.Context) {
	var mirroring sync.WaitGroup
	defer mirroring.Wait()
	mirroring.Go(func() { k.Moving.Run(ctx) })
	for {
		select {
		case <-time.After(withdrawEvery):
			for hash, name := range k.undelivered.all() {
				if k.withdraw(ctx, name, Hash(hash)) {
					k.undelivered.forget(hash)
				}
			}
		case <-ctx.Done():
			return
		}
	}
}

// withdraw writes the key, revoked, even if it finds none: a minority may have accepted
// it, and only a newer version keeps a later round from committing it.
func (k *Keys) withdraw(ctx context.Context, name string, hash Hash) (done bool) {
	err := k.Update(ctx, name, func(stored *storedKey, exists bool) error {
		if exists && !stored.fits(hash) {
			return errAnotherKey
		}
		stored.Hash, stored.RevokedAt = hash, new(k.thisSecond())
		return nil
	})
	if err == nil || errors.Is(err, collection.ErrNotSpread) {
		err = k.Delete(ctx, name, func(stored *storedKey) error {
			if !stored.fits(hash) {
				return errAnotherKey
			}
			return nil
		})
	}
	return err == nil || errors.Is(err, collection.ErrNotSpread) || errors.Is(err, errAnotherKey)
}
