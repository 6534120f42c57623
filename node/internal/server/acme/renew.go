package acme

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
	"golang.org/x/sync/errgroup"
)

const (
	checkEvery = time.Second
	// standInEvery is how often a node also looks after the hosts of other primaries, which may run without ACME.
	standInEvery = 60

	parallelAttempts = 4
	attemptTimeout   = 90 * time.Second
	// attemptLease keeps other nodes off a host until its attempt has timed out and been recorded.
	attemptLease = attemptTimeout + 30*time.Second

	// The pause after a failure triples, which keeps within Let's Encrypt's five failures an hour.
	firstRetry, lastRetry = 45 * time.Second, time.Hour
)

var errNotMine = errors.New("the host needs no attempt, or another node is making it")

// Run gets and renews certificates until ctx ends. While none is due it reads only memory.
func (m *Manager) Run(ctx context.Context) {
	if m.cluster.Level() < 2 {
		m.config.Log.Info("automatic certificates wait for the cluster to reach level 2")
	}
	if m.cluster.AwaitLevel(ctx, 2) != nil {
		return
	}
	var attempts errgroup.Group
	attempts.SetLimit(parallelAttempts)
	defer attempts.Wait() //nolint:errcheck // no attempt returns one
	for pass, ticks := 1, time.Tick(checkEvery); ; pass++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		standIn := pass%standInEvery == 0
		for host := range m.hosts() {
			primary := m.cluster.Owns(store.Certificates.Key(host))
			if held := m.records.Get(host); (primary || standIn) && ctx.Err() == nil && (held == nil || m.isDue(held, primary)) {
				attempts.Go(func() error { m.attempt(ctx, host, primary); return nil })
			}
		}
		if standIn {
			m.dropUnwanted(ctx)
		}
	}
}

// isDue lets only the primary replace another authority's certificate, so that nodes with different flags do not keep replacing each other's.
func (m *Manager) isDue(held *record, primary bool) bool {
	resting := held.Attempt == "" && held.Failures == 0
	return !m.config.Clock.Now().Before(held.NextAttempt) || primary && resting && held.Directory != m.config.Directory
}

func (m *Manager) attempt(ctx context.Context, host string, primary bool) {
	name, failures := rand.Text(), 0
	err := m.update(ctx, host, func(held *record) error {
		if !m.isDue(held, primary) {
			return errNotMine
		}
		held.Attempt, held.NextAttempt, failures = name, m.config.Clock.Now().Add(attemptLease), held.Failures
		return nil
	})
	if err != nil {
		return // if the cause is the cluster's, the next pass tries again
	}
	whileMine := func(ctx context.Context, change func(*record)) error {
		return m.update(ctx, host, func(held *record) error {
			if held.Attempt != name {
				return errNotMine
			}
			change(held)
			return nil
		})
	}
	limited, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// After a failure it tries the other challenge, since only one of the two ports may be open.
	issued, failure := m.order(limited, host, m.config.AnswersHTTP && failures%2 == 0, func(open challenge) error {
		return whileMine(limited, func(held *record) { held.Challenge = open })
	})
	for { // an authority issues few certificates for a host, so this one is worth waiting for a majority
		err = whileMine(context.WithoutCancel(ctx), func(held *record) { m.finish(held, issued, failure, ctx.Err() != nil) })
		if !store.OutcomeUnknown(err) || failure != nil || ctx.Err() != nil {
			break
		}
		time.Sleep(checkEvery)
	}
	switch {
	case failure != nil && ctx.Err() == nil:
		m.config.Log.Warn("cannot get a certificate; check that the host's DNS and its ports 80 or 443 lead to this cluster", "host", host, "error", failure)
	case failure == nil && err == nil:
		m.config.Log.Info("got a certificate", "host", host, "expires", issued.Leaf.NotAfter)
	}
}

// finish records the end of an attempt. One that this node's stop cut short may be made again at once.
func (m *Manager) finish(held *record, issued *tls.Certificate, failure error, stopping bool) {
	held.Attempt, held.Challenge, held.NextAttempt = "", challenge{}, m.config.Clock.Now()
	switch {
	case failure == nil:
		held.PEM, held.Directory, held.ExpiresAt, held.Failures, held.Error = encodePEM(issued), m.config.Directory, issued.Leaf.NotAfter, 0, ""
		// It counts from now, so that a node whose clock is ahead does not find every new certificate due.
		held.NextAttempt = held.NextAttempt.Add(issued.Leaf.NotAfter.Sub(issued.Leaf.NotBefore) / 3 * 2)
	case !stopping:
		pause := firstRetry
		for range min(held.Failures, 5) {
			pause *= 3
		}
		held.NextAttempt, held.Failures, held.Error = held.NextAttempt.Add(min(pause, lastRetry)), held.Failures+1, fmt.Sprintf("%.500s", failure)
	}
}

func (m *Manager) update(ctx context.Context, host string, change func(*record) error) error {
	_, err := m.records.Update(ctx, host, func(held *record, _ bool) error { return change(held) })
	if errors.Is(err, collection.ErrNotSpread) {
		return nil
	}
	return err
}

// dropUnwanted keeps a deleted domain's certificate until it expires, in case the domain comes back.
func (m *Manager) dropUnwanted(ctx context.Context) {
	lapsed := func(held *record, now time.Time) bool {
		return now.After(held.ExpiresAt) && now.After(held.NextAttempt)
	}
	for host, held := range m.records.All() {
		if m.wants(host) || !lapsed(held, m.config.Clock.Now()) || !m.cluster.Owns(store.Certificates.Key(host)) {
			continue
		}
		now, err := m.cluster.AgreedTime(ctx)
		if err != nil {
			return
		}
		_ = m.records.Delete(ctx, host, func(held *record) error { // the next pass tries again
			if held != nil && !lapsed(held, now) {
				return errNotMine
			}
			return nil
		})
	}
}
