// Package viral tells the operator's webhooks when a link passes a rate of
// visits. Any node may notice; a register for each link lets only one tell.
package viral

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/webhook"
)

const (
	checkEvery = 2 * time.Second
	// surgeLasts is how long a burst of visits keeps a link above the rate.
	surgeLasts = time.Minute

	maxDeliveries = 16
	maxWaiting    = 10_000
	maxQuietLinks = 100_000
)

// Config says when to raise an alert, and where to send it.
type Config struct {
	Rate    uint64 // visits a minute, across the cluster
	Quiet   time.Duration
	BaseURL string   // may be empty
	Webhook *Webhook // of --viral-webhook, or nil
	Events  *webhook.Service
}

// Watcher is one node's watch on the rate of visits.
type Watcher struct {
	config  Config
	store   *kv.Store
	counter *clicks.Counter
	links   *links.Service
	logger  *slog.Logger

	queue     chan clicks.Ranked
	crowdedAt time.Time // when that was last logged

	mu         sync.Mutex           // guards the two maps, which are by link
	waiting    map[uint64]struct{}  // queued or under way
	quietUntil map[uint64]time.Time // it only saves asking the register

	sent, lost, overflows atomic.Uint64
}

// NewWatcher returns a watcher that does nothing until Run.
func NewWatcher(config Config, store *kv.Store, counter *clicks.Counter, service *links.Service, logger *slog.Logger) *Watcher {
	if config.Webhook != nil {
		counter.WatchSurges()
	}
	config.Quiet = max(config.Quiet, surgeLasts) // the flag is checked only with --viral-webhook
	return &Watcher{
		config: config, store: store, counter: counter, links: service, logger: logger,
		queue: make(chan clicks.Ranked, maxWaiting), waiting: map[uint64]struct{}{}, quietUntil: map[uint64]time.Time{},
	}
}

// Stats counts a node's alerts since it started.
type Stats struct {
	Sent, Lost, Waiting uint64
	// Overflows is the minutes in which more links were visited than could be watched.
	Overflows uint64
}

// Stats may be called at any time.
func (w *Watcher) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Stats{Sent: w.sent.Load(), Lost: w.lost.Load(), Waiting: uint64(len(w.waiting)), Overflows: w.overflows.Load()}
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var deliveries sync.WaitGroup
	for range maxDeliveries {
		deliveries.Go(func() { w.deliverQueued(ctx) })
	}
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			w.check(ctx)
		}
	}
	deliveries.Wait()
	if left := len(w.queue); left > 0 {
		w.logger.Warn("dropped viral alerts: the node is stopping", "alerts", left)
	}
}

func (w *Watcher) check(ctx context.Context) {
	if w.config.Rate == 0 || w.config.Webhook == nil && !w.config.Events.Wants(client.LinkViral) {
		return
	}
	w.counter.WatchSurges()
	w.endQuiet(time.Now())
	surging, crowded := w.counter.Surging(ctx, w.config.Rate, w.isHandled)
	if crowded && time.Since(w.crowdedAt) >= surgeLasts {
		w.crowdedAt = time.Now()
		w.overflows.Add(1)
		w.logger.Warn("viral alerts may be missed: more links are being visited than can be watched; raise --viral-rate")
	}
	w.enqueue(surging)
}

func (w *Watcher) enqueue(surging []clicks.Ranked) {
	var dropped uint64
	w.mu.Lock()
	for _, surge := range surging {
		select {
		case w.queue <- surge:
			w.waiting[surge.Link] = struct{}{}
		default:
			w.quietUntil[surge.Link] = time.Now().Add(surgeLasts) // so that it is counted once
			dropped++
		}
	}
	w.mu.Unlock()
	if dropped > 0 {
		w.lost.Add(dropped)
		w.logger.Warn("dropped viral alerts: the queue is full; check --viral-webhook, or raise --viral-rate", "alerts", dropped)
	}
}

func (w *Watcher) deliverQueued(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case surge := <-w.queue:
			quietFor := w.raise(ctx, surge)
			w.mu.Lock()
			delete(w.waiting, surge.Link)
			w.quietUntil[surge.Link] = time.Now().Add(quietFor)
			w.mu.Unlock()
		}
	}
}

func (w *Watcher) isHandled(link uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, waiting := w.waiting[link]
	_, quiet := w.quietUntil[link]
	return waiting || quiet
}

func (w *Watcher) endQuiet(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.quietUntil, func(_ uint64, until time.Time) bool { return !now.Before(until) })
	if len(w.quietUntil) > maxQuietLinks {
		clear(w.quietUntil)
	}
}
