package clicks

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
)

// MeasureAvailable measures each link's history, and gives nil for one that no majority has answered for.
func MeasureAvailable(ctx context.Context, store *kv.Store, links []uint64, of func(*History) uint64) ([]*uint64, error) {
	results := make([]*uint64, len(links))
	byGroup := map[group][]int{}
	for i, link := range links {
		byGroup[groupOf(link)] = append(byGroup[groupOf(link)], i)
	}
	var reads errgroup.Group
	reads.SetLimit(concurrentReads)
	for g, members := range byGroup {
		reads.Go(func() error {
			packs, err := store.Tallies(ctx, g.key()) // first, as in ReadEach
			if err != nil {
				return unlessUnavailable(err)
			}
			for _, i := range members {
				past, err := readAfterPacks(ctx, store, links[i], packs)
				if err == nil {
					results[i] = new(of(&past))
				} else if err := unlessUnavailable(err); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return results, reads.Wait()
}

func unlessUnavailable(err error) error {
	if errors.Is(err, kv.ErrUnavailable) {
		return nil
	}
	return err
}

// Since returns the measure of a link's clicks from a time on.
func Since(from time.Time) func(*History) uint64 {
	return func(past *History) uint64 { return past.points.between(quarterOf(from), math.MaxUint32).clicks }
}
