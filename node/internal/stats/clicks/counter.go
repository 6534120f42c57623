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
	clock   func() time.Time // this node's own, which may be wrong
	logger  *slog.Logger
	journal *journal
	trends  *trends
	misses  misses
	reading atomic.Pointer[reading] // nil until a majority has agreed on the time

	lastRestore LastRestore
	forgetting  chan forgetting
	rewriting   [summaryKeys]sync.Mutex

	// These belong to Run.
	outbox      *outbox
	summaries   summaries
	hasSaved    bool
	seenRestore Restore

	unsent        atomic.Uint64
	dropped, late atomic.Uint64 // visits that found no room, and that a compaction refused
}

// Open returns a counter that holds what the node's last run could not deliver.
func Open(store *kv.Store, lastRestore LastRestore, clock func() time.Time, logger *slog.Logger) (*Counter, error) {
	c := &Counter{
		store: store, clock: clock, logger: logger, lastRestore: lastRestore,
		journal: newJournal(), trends: newTrends(), outbox: newOutbox(), summaries: summaries{},
		forgetting: make(chan forgetting),
	}
	store.Handle(forgetQuestion, c.answerForget)
	store.Handle(rewriteQuestion, c.answerRewrite)
	if err := c.load(); err != nil {
		return nil, fmt.Errorf("read the clicks kept at the last stop: %w", err)
	}
	return c, nil
}

// Combines reports whether visitors and destinations are counted, which they are from level 2.
func (c *Counter) Combines() bool { return c.store.Level() >= combinedFormat }

// Record counts a visit. It waits for no disk or network, keeps nothing that
// visit points to, and allocates only to grow the journal.
func (c *Counter) Record(visit Visit) {
	if last := c.reading.Load(); last != nil {
		visit.At = last.at(visit.At)
	}
	if !c.journal.add(visit) {
		c.dropped.Add(1)
	}
}

// Run delivers visits until ctx ends, which must be after the last Record. What
// it cannot deliver then, it keeps on this node's disk for the next Open.
func (c *Counter) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { c.clockLoop(ctx) })
	loops.Go(func() { c.tidyLoop(ctx) })
	c.flushLoop(ctx)

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
	defer cancel()
	c.flush(last)
	if err := c.save(); err != nil {
		c.logger.Error("cannot keep undelivered clicks for the next start", "error", err, "packs", c.unsent.Load())
	}
}

// Backlog returns how many packs the last flush could not deliver, and how many
// visits were ever dropped, for lack of memory or because they came too late.
func (c *Counter) Backlog() (unsent, dropped uint64) {
	return c.unsent.Load(), c.dropped.Load() + c.late.Load()
}

func (c *Counter) flushLoop(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var pace pacer
	var dropped, late uint64 // as last logged
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.journal.full:
			c.drain()
		case asked := <-c.forgetting:
			c.forget(ctx, asked.links)
			close(asked.done)
		case <-ticker.C:
			if !pace.due(c.journal.written.Load()) {
				continue
			}
			c.flush(ctx)
			c.eraseSaved()
			dropped = c.warnOfRise(dropped, c.dropped.Load(), "dropped clicks: the buffer is full because replicas are slow or unreachable")
			late = c.warnOfRise(late, c.late.Load(), "dropped clicks: their time was already compacted, because they came over a day late or a clock was wrong")
		}
	}
}

func (c *Counter) warnOfRise(before, now uint64, message string) uint64 {
	if now > before {
		c.logger.Warn(message, "visits", now-before)
	}
	return now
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
	// Summaries go first, so that a crash leaves no link counted but missing from top links.
	c.summaries.send(ctx, c.store, quarterOf(c.Now()))
	c.misses.send(ctx, c.store, quarterOf(c.Now()))
	c.late.Add(c.outbox.send(ctx, c.store))
	c.outbox.evict(quarterOf(c.Now()))
	c.unsent.Store(uint64(len(c.outbox.unsent)))
}

func (c *Counter) drain() {
	busiest, newest := c.trends.newShortlist(), byte(min(c.store.Level(), combinedFormat))
	c.journal.drain(func(rows []row) {
		busiest.add(rows)
		c.dropped.Add(c.outbox.add(rows, newest))
	})
	now, clicked := c.Now(), busiest.clicked()
	c.trends.add(now, busiest, clicked)
	c.summaries.add(quarterOf(now), clicked)
}
