package clicks

import (
	"context"
	"iter"

	"github.com/slugring/slugring/kv"
)

const (
	// A pack is closed at fullPackBytes. With one more addition it is still within kv's limit.
	fullPackBytes = 256 << 10
	rowsAtOnce    = 512
	// sightingsAtOnce is passed only by an addition's last row, which adds one sketch at most.
	sightingsAtOnce = 16 << 10
	packOverhead    = 128

	// Past keptBytes, packs that the replicas have are closed early. That holds
	// some 800,000 links; a link gets one tally for each pack that it is in.
	keptBytes = 24 << 20
	// Past maxOutboxBytes the replicas have long been out of reach, and visits are dropped.
	maxOutboxBytes = 64 << 20

	sendBytes   = 2 << 20
	sendTallies = 1024
)

// outbox holds the packs that this node may add to or has yet to deliver. One goroutine uses it.
type outbox struct {
	open   map[packName]*pack
	unsent map[*pack]struct{}
	size   int
	packer packer
}

func newOutbox() *outbox {
	return &outbox{open: map[packName]*pack{}, unsent: map[*pack]struct{}{}}
}

// additions yields sorted rows in stretches that each fit into one pack.
func additions(rows []row) iter.Seq[[]row] {
	return func(yield func([]row) bool) {
		for same := range runs(rows, samePack) {
			for len(same) > 0 {
				end := 0
				for sightings := 0; end < min(len(same), rowsAtOnce) && sightings < sightingsAtOnce; end++ {
					sightings += len(same[end].seen)
				}
				if !yield(same[:end]) {
					return
				}
				same = same[end:]
			}
		}
	}
}

// add packs sorted rows in a format, and returns how many visits there was no room for.
func (o *outbox) add(rows []row, format byte) (dropped uint64) {
	for same := range additions(rows) {
		if o.size >= maxOutboxBytes {
			for i := range same {
				dropped += same[i].count
			}
			continue
		}
		name := packName{groupOf(same[0].link), same[0].quarter, format}
		into := o.open[name]
		if into == nil {
			into = &pack{packName: name, origin: newOrigin()}
			o.open[name] = into
			o.size += packOverhead
		}
		o.size -= len(into.detail)
		o.packer.add(into, same)
		o.size += len(into.detail)
		o.unsent[into] = struct{}{}
		if len(into.detail) >= fullPackBytes {
			delete(o.open, name)
		}
	}
	return dropped
}

// send delivers the unsent packs that it can, and keeps the rest for the next time.
// It returns how many visits a compaction refused.
func (o *outbox) send(ctx context.Context, store *kv.Store) (refused uint64) {
	var packs []*pack
	var tallies []kv.Tally
	for pack := range o.unsent {
		if tally := pack.tally(); store.Reachable(tally.Key) {
			packs, tallies = append(packs, pack), append(tallies, tally)
		}
	}
	failed, late := addTallies(ctx, store, tallies)
	for _, i := range late {
		refused += packs[i].visits - packs[i].delivered
	}
	for _, i := range failed {
		packs[i] = nil
	}
	for _, sent := range packs {
		if sent == nil {
			continue
		}
		sent.delivered = sent.visits
		delete(o.unsent, sent)
		if o.open[sent.packName] != sent {
			o.size -= packOverhead + len(sent.detail)
		}
	}
	return refused
}

// evict forgets delivered packs: those of past quarters, and others while it holds too much.
func (o *outbox) evict(now quarter) {
	for name, pack := range o.open {
		if _, unsent := o.unsent[pack]; !unsent && (name.quarter < now || o.size > keptBytes) {
			delete(o.open, name)
			o.size -= packOverhead + len(pack.detail)
		}
	}
}

// addTallies is kv's OfferTallies in portions, so that links being written do not queue behind them all.
func addTallies(ctx context.Context, store *kv.Store, tallies []kv.Tally) (failed, late []int) {
	for start, end := 0, 0; start < len(tallies); start = end {
		for size := 0; end < min(len(tallies), start+sendTallies) && size < sendBytes; end++ {
			size += len(tallies[end].Detail)
		}
		unsynced, refused := store.OfferTallies(ctx, tallies[start:end])
		for _, i := range unsynced {
			failed = append(failed, start+i)
		}
		for _, i := range refused {
			late = append(late, start+i)
		}
	}
	return failed, late
}
