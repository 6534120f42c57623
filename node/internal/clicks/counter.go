package clicks

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	tick = time.Second
	// A flush that would be large waits for more ticks, so that it covers more
	// visits: one for each journalBytesPerTick, which is about 500 distinct visits.
	journalBytesPerTick = 16 << 10
	maxTicksPerFlush    = 10
	lastFlushTimeout    = 5 * time.Second
)

// Counter is one node's part in counting.
type Counter struct {
	store   *kv.Store
	logger  *slog.Logger
	now     func() time.Time
	journal *journal
	trends  *trends
	outbox  *outbox // belongs to Run

	lastRestore LastRestore
	seenRestore Restore // belongs to Run

	dropped, unsent atomic.Uint64
}

// Open returns a counter that holds what the node's last run could not deliver.
func Open(store *kv.Store, lastRestore LastRestore, logger *slog.Logger) (*Counter, error) {
	c := &Counter{
		store: store, logger: logger, now: time.Now, lastRestore: lastRestore,
		journal: newJournal(), trends: newTrends(), outbox: newOutbox(),
	}
	if err := c.load(); err != nil {
		return nil, fmt.Errorf("read the clicks kept at the last stop: %w", err)
	}
	return c, nil
}

// Record counts a visit. It waits for no disk or network, keeps nothing that
// visit points to, and allocates only to grow the journal.
func (c *Counter) Record(visit Visit) {
	if !c.journal.add(visit) {
		c.dropped.Add(1)
	}
}

// Run delivers visits until ctx ends, which must be after the last Record. What
// it cannot deliver then, it keeps on this node's disk for the next Open.
func (c *Counter) Run(ctx context.Context) {
	var tidying sync.WaitGroup
	defer tidying.Wait()
	tidying.Go(func() { c.tidyLoop(ctx) })
	c.flushLoop(ctx)

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
	defer cancel()
	c.flush(last)
	if err := c.save(); err != nil {
		c.logger.Error("cannot keep undelivered clicks for the next start", "error", err, "packs", c.unsent.Load())
	}
}

// Backlog returns how many packs the last flush could not deliver, and how many
// visits were ever dropped for lack of memory.
func (c *Counter) Backlog() (unsent, dropped uint64) { return c.unsent.Load(), c.dropped.Load() }

func (c *Counter) flushLoop(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var pace pacer
	var reported uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.journal.full:
			c.drain()
		case <-ticker.C:
			if !pace.due(c.journal.written.Load()) {
				continue
			}
			c.flush(ctx)
			if dropped := c.dropped.Load(); dropped > reported {
				c.logger.Warn("visits went uncounted: their replicas are out of reach or too slow, and the memory for them is full", "visits", dropped-reported)
				reported = dropped
			}
		}
	}
}

// pacer decides at each tick whether to flush.
type pacer struct {
	ticks           int64 // since the last flush
	atFlush, atTick int64 // what the journal had written then
}

func (p *pacer) due(written int64) bool {
	p.ticks++
	sinceTick, sinceFlush := written-p.atTick, written-p.atFlush
	p.atTick = written
	if sinceTick > 0 && sinceFlush > p.ticks*journalBytesPerTick && p.ticks < maxTicksPerFlush {
		return false
	}
	p.ticks, p.atFlush = 0, written
	return true
}

func (c *Counter) flush(ctx context.Context) {
	c.drain()
	c.outbox.send(ctx, c.store)
	c.outbox.evict(quarterOf(c.now()))
	c.unsent.Store(uint64(len(c.outbox.unsent)))
}

func (c *Counter) drain() {
	var busiest shortlist
	yield := c.store.Yielder()
	c.journal.drain(func(rows []row) {
		busiest.add(rows)
		for same := range runs(rows, rowsAtOnce, samePack) {
			c.dropped.Add(c.outbox.add(same))
			yield()
		}
	})
	c.trends.add(c.now(), busiest.links)
}
