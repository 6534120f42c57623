package repair

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Watcher asks every node which of its partitions it has edited, so that a
// cache can keep what it read from the others without reading it again.
type Watcher struct {
	Disk   *disk.Disk
	Caller *quorum.Caller
	Clock  clock.Clock

	wanted atomic.Bool // QuietSince was called since the last pass

	mu         sync.RWMutex // guards the fields below
	view       *disk.View   // of the reports
	reports    map[ring.ID]report
	quietSince []time.Time // by partition
}

type report struct {
	asked          time.Time
	boot, lastEdit uint64
}

// idlePasses is how many passes follow a new view, or the last call of QuietSince.
const idlePasses = 10

// Run asks until ctx ends, for as long as the answers are used.
func (w *Watcher) Run(ctx context.Context) {
	var previous *disk.View
	for more, left := true, 0; more; left = max(0, left-1) {
		view := w.Disk.View()
		if w.wanted.Swap(false) || view != previous {
			previous, left = view, idlePasses
		}
		if !view.Empty() && left > 0 {
			w.Pass(ctx, view)
		}
		more = clock.Wait(ctx, w.Clock, clock.RepairInterval, view.Outdated())
	}
}

// Pass asks each node once. One pass runs at a time.
func (w *Watcher) Pass(ctx context.Context, view *disk.View) {
	w.mu.Lock()
	if w.view != view {
		w.view, w.reports, w.quietSince = view, map[ring.ID]report{}, make([]time.Time, view.Charter.Partitions)
	}
	w.mu.Unlock()
	var calls sync.WaitGroup
	for _, node := range ring.IDs(view.Roster.Everyone()) {
		calls.Go(func() { w.ask(ctx, view, node) })
	}
	calls.Wait()
}

func (w *Watcher) ask(ctx context.Context, view *disk.View, node ring.ID) {
	w.mu.RLock()
	last, asked := w.reports[node], w.Clock.Now()
	w.mu.RUnlock()
	reply, err := w.Caller.Call(ctx, view, node, &wire.Request{Call: &wire.Request_EditsAfter{EditsAfter: last.lastEdit}}, compareTimeout)
	if err != nil || reply.Edits == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// Read under the lock, this is later than any answer that QuietSince gave without the report.
	now := w.Clock.Now()
	if reply.Edits.Boot != last.boot { // what it edited before that start is forgotten
		for partition := range w.quietSince {
			if view.Table.Holds(node, partition) {
				w.quietSince[partition] = now
			}
		}
	}
	for _, partition := range reply.Edits.Partitions {
		if int(partition) < len(w.quietSince) {
			w.quietSince[partition] = now
		}
	}
	w.reports[node] = report{asked, reply.Edits.Boot, reply.Edits.Last}
}

// QuietSince returns a time from which every confirmed read shows all the edits reported in a key's
// partition: a replica that missed the last one vouches for its copy a while longer, and may never
// report it. It takes a recent report from all the replicas, since a read may have come from any.
func (w *Watcher) QuietSince(key string) (_ time.Time, known bool) {
	if !w.wanted.Load() {
		w.wanted.Store(true)
	}
	view, now := w.Disk.View(), w.Clock.Now()
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.view != view || !w.Disk.ReportsEdits(view, key) {
		return time.Time{}, false
	}
	partition := view.Table.Partition(key)
	for _, node := range view.Table.Partitions[partition].All {
		if now.Sub(w.reports[node].asked) >= clock.ReportValidFor {
			return time.Time{}, false
		}
	}
	return w.quietSince[partition].Add(clock.TrustedFor), true
}
