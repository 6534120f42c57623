package clicks

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
)

// resetOrigin is that of the marks that Reset leaves. It is even, which no count's is, and so comes first in its bucket.
//
// A mark cancels the link's earlier buckets, and the origins of its own that its detail lists. Compaction
// then erases those with the mark. One in importedBucket cancels as many imported clicks as its total,
// and one in datedBucket the imported visits, until more than its total are imported.
const resetOrigin = 2

// Reset deletes the visits that a link, or Misses, has had so far, and returns how many those were. Later ones count as usual.
func (c *Counter) Reset(ctx context.Context, link uint64) (deleted uint64, err error) {
	if err := store.RequireLevel(c.store, combinedFormat, "deleting visits"); err != nil {
		return 0, err
	}
	id := binary.BigEndian.AppendUint64(nil, link)
	// Each node delivers what it holds, and counts on under a new origin. One that misses this loses the rest of the quarter hour.
	closeCounts := func() { c.store.AskAll(ctx, kv.Question{Kind: forgetQuestion, Body: id, Timeout: forgetTimeout}) }
	closeCounts()
	tallies, err := readTallies(ctx, c.store, link)
	if err != nil {
		return 0, store.BeforeWrite(err)
	}
	past, err := historyOf(tallies)
	if err != nil {
		return 0, err
	}
	closeCounts() // again, since the read may have found a count that began after the first time
	if failed, _ := addTallies(ctx, c.store, resetMarks(link, tallies, quarterOf(c.Now()))); len(failed) > 0 {
		return 0, kv.ErrUnavailable
	}
	return past.AllClicks() + past.AllBots(), c.eraseFromSummaries(ctx, id)
}

func readTallies(ctx context.Context, store *kv.Store, link uint64) ([]kv.Tally, error) {
	packs, noPacks := store.Tallies(ctx, groupOf(link).key()) // first, as in ReadEach
	tallies, noTallies := store.Tallies(ctx, linkKey(link))
	if err := errors.Join(noPacks, noTallies); err != nil {
		return nil, err
	}
	return withPacks(tallies, packs, link)
}

// resetMarks returns the marks that cancel some tallies. A later mark of the same bucket lists more origins, and so wins.
func resetMarks(link uint64, tallies []kv.Tally, now quarter) (marks []kv.Tally) {
	mark := kv.Tally{Key: linkKey(link), Bucket: uint64(now), Origin: resetOrigin, Total: 1, Detail: []byte{combinedFormat}}
	for _, tally := range tallies {
		switch {
		case tally.Origin == 0, tally.Origin == resetOrigin:
		case tally.Bucket >= datedBucket:
			marks = append(marks, kv.Tally{Key: mark.Key, Bucket: tally.Bucket, Origin: resetOrigin, Total: tally.Total, Detail: []byte{combinedFormat}})
		case tally.Bucket == mark.Bucket:
			mark.Total, mark.Detail = mark.Total+1, binary.BigEndian.AppendUint64(mark.Detail, tally.Origin)
		}
	}
	return append(marks, mark)
}

// cancels reports whether a mark lists a tally's origin.
func cancels(mark, tally kv.Tally) bool {
	if mark.Bucket != tally.Bucket || len(mark.Detail) == 0 {
		return false
	}
	for origins := mark.Detail[1:]; len(origins) >= 8; origins = origins[8:] {
		if binary.BigEndian.Uint64(origins) == tally.Origin {
			return true
		}
	}
	return false
}

// restart has the misses that follow counted under a new origin, and delivers those so far.
func (m *misses) restart(ctx context.Context, store *kv.Store, now quarter) {
	m.mu.Lock()
	if m.current.visits() > 0 {
		if m.current.origin == 0 {
			m.current.quarter, m.current.origin = now, newOrigin()
		}
		m.end()
	}
	m.mu.Unlock()
	m.send(ctx, store, now)
}
