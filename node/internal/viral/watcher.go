// Package viral tells the operator's webhook when a link passes a rate of
// visits. Any node may notice; a register for each link lets only one tell.
package viral

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/clicks"
	"github.com/slugring/slugring/node/internal/links"
)

const (
	checkEvery = 2 * time.Second
	// maxDeliveries bounds the alerts under way. A link that finds no room waits for the next check.
	maxDeliveries = 16

	keyPrefix   = "viral/"
	claimFormat = 1
)

// Watcher is one node's watch on the rate of visits. Set its fields before Run.
type Watcher struct {
	Rate    uint64 // visits a minute, across the cluster
	Quiet   time.Duration
	BaseURL string // may be empty
	Webhook *Webhook

	Store   *kv.Store
	Counter *clicks.Counter
	Links   *links.Service
	Logger  *slog.Logger

	self       string               // marks this run's claims
	quietUntil map[uint64]time.Time // by link; it only saves asking the register
	slots      chan struct{}
	deliveries sync.WaitGroup
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	w.self, w.quietUntil, w.slots = rand.Text(), map[uint64]time.Time{}, make(chan struct{}, maxDeliveries)
	defer w.deliveries.Wait()
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			w.check(ctx, now)
		}
	}
}

func (w *Watcher) check(ctx context.Context, now time.Time) {
	maps.DeleteFunc(w.quietUntil, func(_ uint64, until time.Time) bool { return !now.Before(until) })
	for _, surge := range w.Counter.Surging(ctx, w.Rate) {
		if _, quiet := w.quietUntil[surge.Link]; quiet || len(w.slots) == maxDeliveries {
			continue
		}
		at, won, err := w.claim(ctx, surge.Link, now)
		if err != nil {
			w.Logger.Debug("a viral alert waits for the next check", "slug", surge.Slug, "error", err)
			continue
		}
		w.quietUntil[surge.Link] = at.Add(w.Quiet)
		if won {
			w.slots <- struct{}{}
			w.deliveries.Go(func() {
				defer func() { <-w.slots }()
				w.tell(ctx, surge, at)
			})
		}
	}
}

var errClaimed = errors.New("claimed within the quiet period")

// claim returns when the link's current alert was raised, and whether by this
// run. That may have been in an earlier call whose outcome was unknown.
func (w *Watcher) claim(ctx context.Context, link uint64, now time.Time) (at time.Time, won bool, err error) {
	value, err := w.Store.Update(ctx, fmt.Sprintf("%s%016x", keyPrefix, link), func(current kv.Value) ([]byte, error) {
		if at, _ := decodeClaim(current.Data); now.Before(at.Add(w.Quiet)) {
			return nil, errClaimed
		}
		return append(binary.BigEndian.AppendUint64([]byte{claimFormat}, uint64(now.UnixMilli())), w.self...), nil
	})
	if err != nil && !errors.Is(err, errClaimed) {
		return time.Time{}, false, err
	}
	at, by := decodeClaim(value.Data)
	return at, by == w.self, nil
}

func decodeClaim(data []byte) (at time.Time, by string) {
	if len(data) < 9 || data[0] != claimFormat {
		return time.Time{}, ""
	}
	return time.UnixMilli(int64(binary.BigEndian.Uint64(data[1:]))), string(data[9:])
}

func (w *Watcher) tell(ctx context.Context, surge clicks.Ranked, at time.Time) {
	alert := Alert{
		Event: "link.viral", ID: fmt.Sprintf("%016x-%d", surge.Link, at.UnixMilli()), Time: at.UTC().Truncate(time.Second),
		Slug: surge.Slug, VisitsPerMinute: surge.Count, Threshold: w.Rate,
		Text: fmt.Sprintf("The short link /%s had %d visits in the last minute.", surge.Slug, surge.Count),
	}
	if w.BaseURL != "" {
		alert.ShortURL = api.ShortURL(w.BaseURL, surge.Slug)
	}
	// The alert is worth sending without the destination.
	if found, err := w.Links.Get(ctx, surge.Slug); err == nil && found.ID == surge.Link {
		alert.Destination = found.Destination
	}
	if err := w.Webhook.Send(ctx, alert); err != nil {
		w.Logger.Warn("a viral alert was not delivered; check --viral-webhook", "slug", surge.Slug, "visits", surge.Count, "error", err)
		return
	}
	w.Logger.Info("sent a viral alert", "slug", surge.Slug, "visits", surge.Count)
}
