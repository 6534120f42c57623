package access

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/mirror"
)

// AdminKey is the register that holds the hash of the token that replaced the founding one.
const AdminKey = "admin"

const announceRetry = time.Second

// Admin knows the admin token. A node that was given one accepts only that, and
// tells the cluster, so that a node given none does not go on accepting the old one.
type Admin struct {
	*mirror.Mirror[Hash]
	given    Hash // nil if this node has no token of its own
	founding atomic.Pointer[Hash]
}

// OpenAdmin takes the token that this node was given, which may be empty.
func OpenAdmin(store *kv.Store, token string) (*Admin, error) {
	replacement, err := mirror.Open[Hash](store, AdminKey)
	admin := &Admin{Mirror: replacement}
	if token != "" {
		admin.given = HashToken(token)
	}
	return admin, err
}

// SetFounding names the token that the cluster was founded with. Call it before Announce.
func (a *Admin) SetFounding(hash Hash) { a.founding.Store(&hash) }

// IsGiven reports whether this node has a token of its own.
func (a *Admin) IsGiven() bool { return a.given != nil }

// IsFounding reports whether the token that this node accepts is the founding one.
func (a *Admin) IsFounding() bool { return a.accepted().equal(*a.founding.Load()) }

// accepted is nil until the node can know.
func (a *Admin) accepted() Hash {
	if a.given != nil {
		return a.given
	}
	select {
	case <-a.Known():
		return a.orFounding(a.Get())
	default:
		return nil
	}
}

func (a *Admin) orFounding(replacement Hash) Hash {
	if founding := a.founding.Load(); replacement == nil && founding != nil {
		return *founding
	}
	return replacement
}

// Announce makes this node's own token, if it has one, the cluster's. It tries until ctx ends.
func (a *Admin) Announce(ctx context.Context, log *slog.Logger) {
	for a.given != nil {
		replacement, err := a.Read(ctx)
		if err == nil && a.orFounding(replacement).equal(a.given) {
			return
		}
		if err == nil && a.Update(ctx, func(hash *Hash) error { *hash = a.given; return nil }) == nil {
			log.Info("the cluster's admin token is now this node's; a node that was given another keeps it until it restarts")
			return
		}
		select {
		case <-time.After(announceRetry):
		case <-ctx.Done():
			return
		}
	}
}
