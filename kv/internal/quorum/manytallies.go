package quorum

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	keysPerCall = 512
	// parallelKeys is enough for the network to batch the reads of single keys.
	parallelKeys = 64
)

// wantedKey is one key of TalliesOf.
type wantedKey struct {
	key       string
	partition int
	result    *[]tally.Tally
	from      []ring.ID    // the replicas that answered
	pages     []*wire.Page // of those that sent all its tallies
}

func (k *wantedKey) hasQuorum(view *disk.View) bool {
	return view.Table.Partitions[k.partition].Quorum(func(id ring.ID) bool { return slices.Contains(k.from, id) })
}

// TalliesOf is Tallies for many keys. A key that the shared calls fail for, or that has more than a page, is read by itself.
func (c *Caller) TalliesOf(ctx context.Context, keys []string) ([][]tally.Tally, error) {
	view := c.disk.View()
	if view.Empty() {
		return nil, ErrUnavailable
	}
	results, wanted := make([][]tally.Tally, len(keys)), make([]wantedKey, len(keys))
	for i, key := range keys {
		wanted[i] = wantedKey{key: key, partition: view.Table.Partition(key), result: &results[i]}
	}
	// In the store's order, neighbours share the blocks that must be read.
	slices.SortFunc(wanted, func(a, b wantedKey) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.key, b.key))
	})
	for batch := range slices.Chunk(wanted, keysPerCall) {
		if view = c.disk.View(); len(batch) > 1 && view.Roster.Level() >= witnessLevel {
			c.askForTallies(ctx, view, batch)
		}
		if err := c.finishTallies(ctx, view, batch); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// askForTallies makes one call to each replica, and waits until every key has a quorum's pages.
func (c *Caller) askForTallies(ctx context.Context, view *disk.View, batch []wantedKey) {
	shares := map[ring.ID][]*wantedKey{}
	for i := range batch {
		for _, id := range view.Table.Partitions[batch[i].partition].All {
			shares[id] = append(shares[id], &batch[i])
		}
	}
	answers := make(chan answer, len(shares))
	for id, share := range shares {
		keys := &wire.Keys{Keys: make([][]byte, len(share))}
		for i, wanted := range share {
			keys.Keys[i] = []byte(wanted.key)
		}
		c.send(view, id, under(view, &wire.Request{Call: &wire.Request_TalliesOf{TalliesOf: keys}}), answers)
	}
	timer := c.clock.NewTimer(stretch(phaseTimeout, c.Farthest()))
	defer timer.Stop()
	for range len(shares) {
		select {
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		case a := <-answers:
			if c.judge(a) != nil {
				continue
			}
			for i, wanted := range shares[a.from] {
				if wanted.from = append(wanted.from, a.from); i < len(a.reply.Pages) && len(a.reply.Pages[i].GetNext()) == 0 {
					wanted.pages = append(wanted.pages, a.reply.Pages[i])
				}
			}
		}
		if !slices.ContainsFunc(batch, func(wanted wantedKey) bool { return !wanted.hasQuorum(view) }) {
			return
		}
	}
}

func (c *Caller) finishTallies(ctx context.Context, view *disk.View, batch []wantedKey) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelKeys)
	var damage error
	for i := 0; i < len(batch) && damage == nil; i++ {
		switch wanted := &batch[i]; {
		case len(wanted.pages) < len(wanted.from) || !wanted.hasQuorum(view):
			reads.Go(func() (err error) {
				*wanted.result, err = c.Tallies(ctx, wanted.key)
				return err
			})
		case slices.ContainsFunc(wanted.pages, func(page *wire.Page) bool { return len(page.GetRecords()) > 0 }):
			*wanted.result, damage = collectTallies(c.reopened(func([]byte) ([]*wire.Page, error) { return wanted.pages, nil }))
		}
	}
	return cmp.Or(reads.Wait(), damage)
}
