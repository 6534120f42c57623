package auth

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/mirror"
	"golang.org/x/time/rate"
)

// AdminKey is the register that holds the hashes of the tokens that came after the founding one.
const AdminKey = "admin"

const (
	announceRetry   = time.Second
	warningInterval = time.Minute
	maxSuccessors   = 100
)

// ErrOtherToken means that a joiner was given a token that is not the cluster's.
var ErrOtherToken = errors.New("this node's admin token is not the cluster's")

var (
	errCurrent = errors.New("the token is the cluster's already")
	errRetired = errors.New("the token was replaced")
)

// AdminToken knows the admin token. A node that was given one accepts only that, and
// tells the cluster, so that a node given none does not go on accepting the old one.
//
// The published token counts only at founding. Afterwards a node that is given it
// follows the cluster like one given none, so it can never replace a private token.
type AdminToken struct {
	// The last is current. The others are kept so that a restart with old flags revives none.
	*mirror.Mirror[[]Hash]
	joined         <-chan struct{}
	given          Hash // nil if this node has no token of its own
	givenPublished bool
	founding       atomic.Pointer[Hash]
}

// OpenAdminToken takes the token that this node was given, which may be empty.
func OpenAdminToken(store *kv.Store, token string) (*AdminToken, error) {
	successors, err := mirror.Open[[]Hash](store, AdminKey)
	admin := &AdminToken{Mirror: successors, joined: store.Joined(), givenPublished: token == PublishedAdminToken}
	if token != "" && !admin.givenPublished {
		admin.given = HashToken(token)
	}
	return admin, err
}

// SetFounding names the token that the cluster was founded with. Call it before Announce.
func (a *AdminToken) SetFounding(hash Hash) { a.founding.Store(&hash) }

// Is reports whether token is the one that this node accepts.
func (a *AdminToken) Is(token string) bool { return a.lastKnown().equal(HashToken(token)) }

// IsGiven reports whether this node has a token of its own.
func (a *AdminToken) IsGiven() bool { return a.given != nil }

// IsFounding reports whether the token that this node accepts is the founding one.
func (a *AdminToken) IsFounding() bool { return a.lastKnown().equal(*a.founding.Load()) }

// IsPublished reports whether the token that this node accepts is the published one.
func (a *AdminToken) IsPublished() bool { return a.lastKnown().isPublished() }

// IsReplaced reports whether this node was given a token that the cluster has since replaced.
func (a *AdminToken) IsReplaced() bool {
	return a.given != nil && a.founding.Load() != nil && errors.Is(a.checkNew(a.Get()), errRetired)
}

// CheckJoiner returns ErrOtherToken if this node was given a token that is not the
// cluster's current one. It reads through a majority. Call SetFounding first.
func (a *AdminToken) CheckJoiner(ctx context.Context) error {
	if a.given == nil {
		return nil
	}
	successors, err := a.Read(ctx)
	if err == nil && !a.given.equal(a.current(successors)) {
		return ErrOtherToken
	}
	return err
}

// lastKnown returns the token by this node's copy, however old that is, or nil if it has none.
func (a *AdminToken) lastKnown() Hash {
	if a.given != nil {
		return a.given
	}
	if a.HasCopy() {
		return a.current(a.Get())
	}
	select {
	case <-a.joined:
	default:
		if a.givenPublished && a.founding.Load() == nil {
			return HashToken(PublishedAdminToken) // to ask an empty node what it waits for
		}
	}
	return nil
}

// confirmed returns the token, or an error if the cluster may have replaced it unseen.
func (a *AdminToken) confirmed(ctx context.Context) (Hash, error) {
	if a.given != nil {
		return a.given, nil
	}
	successors, err := a.Current(ctx)
	return a.current(successors), err
}

// current skips the published token, which a first-release node may have let replace a private one.
func (a *AdminToken) current(successors []Hash) Hash {
	for _, successor := range slices.Backward(successors) {
		if !successor.isPublished() {
			return successor
		}
	}
	if founding := a.founding.Load(); founding != nil {
		return *founding
	}
	return nil
}

// Announce makes this node's own token, if it has a new one, the cluster's. It tries until ctx ends.
func (a *AdminToken) Announce(ctx context.Context, log *slog.Logger) {
	if a.givenPublished {
		a.warnIfIgnored(ctx, log)
	}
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

func (a *AdminToken) warnIfIgnored(ctx context.Context, log *slog.Logger) {
	select {
	case <-a.Known():
		if !a.IsPublished() {
			log.Warn("ignoring the admin token that this node was given: it is published in cluster-compose.yml, and must not replace " +
				"the cluster's private one, which stays in force. Set SLUGRING_ADMIN_TOKEN to the private one, for example in .env")
		}
	case <-ctx.Done():
	}
}

func (a *AdminToken) announceOnce(ctx context.Context) error {
	successors, err := a.Read(ctx)
	if err != nil {
		return err
	}
	if err := a.checkNew(successors); err != nil {
		return err
	}
	if err := a.Update(ctx, a.succeed); !errors.Is(err, mirror.ErrNotSpread) {
		return err
	}
	return nil // the others take it from this node when they reach it
}

func (a *AdminToken) checkNew(successors []Hash) error {
	switch {
	case a.given.equal(a.current(successors)):
		return errCurrent
	case a.given.equal(*a.founding.Load()), slices.ContainsFunc(successors, a.given.equal):
		return errRetired
	}
	return nil
}

func (a *AdminToken) succeed(successors *[]Hash) error {
	switch err := a.checkNew(*successors); {
	case errors.Is(err, errCurrent):
		return nil // an earlier round or another node announced it meanwhile
	case err != nil:
		return err
	}
	*successors = append((*successors)[max(0, len(*successors)+1-maxSuccessors):], a.given)
	return nil
}
