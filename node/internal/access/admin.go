package access

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/mirror"
	"golang.org/x/time/rate"
)

// AdminKey is the register that holds the hashes of the tokens that came after the founding one.
const AdminKey = "admin"

const (
	announceRetry   = time.Second
	warningInterval = time.Minute
	maxSuccessors   = 100
)

var (
	errCurrent = errors.New("the token is the cluster's already")
	errRetired = errors.New("the token was replaced")
)

// Admin knows the admin token. A node that was given one accepts only that, and
// tells the cluster, so that a node given none does not go on accepting the old one.
type Admin struct {
	// The last is current. The others are kept so that a restart with old flags revives none.
	*mirror.Mirror[[]Hash]
	given    Hash // nil if this node has no token of its own
	founding atomic.Pointer[Hash]
}

// OpenAdmin takes the token that this node was given, which may be empty.
func OpenAdmin(store *kv.Store, token string) (*Admin, error) {
	successors, err := mirror.Open[[]Hash](store, AdminKey)
	admin := &Admin{Mirror: successors}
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
		return a.current(a.Get())
	default:
		return nil
	}
}

func (a *Admin) current(successors []Hash) Hash {
	if len(successors) > 0 {
		return successors[len(successors)-1]
	}
	if founding := a.founding.Load(); founding != nil {
		return *founding
	}
	return nil
}

// Announce makes this node's own token, if it has a new one, the cluster's. It tries until ctx ends.
func (a *Admin) Announce(ctx context.Context, log *slog.Logger) {
	warn := rate.Sometimes{Interval: warningInterval}
	for a.given != nil {
		switch err := a.announceOnce(ctx); {
		case errors.Is(err, errCurrent):
			return
		case err == nil:
			log.Info("the cluster's admin token is now this node's; a node that was given another keeps it until it restarts")
			return
		case errors.Is(err, errRetired):
			log.Warn("this node accepts an admin token that the cluster has replaced; restart it with the newer --admin-token, or with none")
			return
		case ctx.Err() == nil && a.checkNew(a.Get()) == nil: // a plain restart with no majority is no cause to warn
			warn.Do(func() {
				log.Warn("cannot make this node's admin token the cluster's, and keeps trying; other nodes may still accept the former one", "error", err)
			})
		}
		select {
		case <-time.After(announceRetry):
		case <-ctx.Done():
			return
		}
	}
}

func (a *Admin) announceOnce(ctx context.Context) error {
	successors, err := a.Read(ctx)
	if err != nil {
		return err
	}
	if err := a.checkNew(successors); err != nil {
		return err
	}
	if err := a.Update(ctx, a.succeed); !errors.Is(err, errCurrent) {
		return err
	}
	return nil // another node announced the same token meanwhile
}

func (a *Admin) checkNew(successors []Hash) error {
	switch {
	case a.given.equal(a.current(successors)):
		return errCurrent
	case a.given.equal(*a.founding.Load()), slices.ContainsFunc(successors, a.given.equal):
		return errRetired
	}
	return nil
}

func (a *Admin) succeed(successors *[]Hash) error {
	if err := a.checkNew(*successors); err != nil {
		return err
	}
	*successors = append((*successors)[max(0, len(*successors)+1-maxSuccessors):], a.given)
	return nil
}
