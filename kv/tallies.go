package kv

import (
	"context"
	"fmt"
	"slices"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/tally"
)

// Tally is a running total that one origin keeps for a key and a bucket. Of two
// with the same key, bucket and origin, replicas keep the higher Total, with its
// Detail. The key need not have a register. Origin 0 marks a compacted tally, which Fold or Compact made.
type Tally struct {
	Key            string
	Bucket, Origin uint64
	Total          uint64
	Detail         []byte
}

func exportTallies(stored []tally.Tally) []Tally {
	tallies := make([]Tally, len(stored))
	for i, t := range stored {
		tallies[i] = Tally(t)
	}
	return tallies
}

// AddTallies stores tallies, batched by replica, and returns the indexes of
// those that a majority has not synced. Sending one again is harmless.
func (s *Store) AddTallies(ctx context.Context, tallies []Tally) (failed []int) {
	failed, _ = s.OfferTallies(ctx, tallies)
	return failed
}

// OfferTallies is AddTallies that also returns the indexes of those that a compacted tally
// has refused. A replica of the first release does not report them.
func (s *Store) OfferTallies(ctx context.Context, tallies []Tally) (failed, late []int) {
	var fit []tally.Tally
	var places []int
	for i, t := range tallies {
		if checkSize(t.Key, t.Detail) != nil {
			failed = append(failed, i)
		} else {
			fit, places = append(fit, tally.Tally(t)), append(places, i)
		}
	}
	unsynced, refused := s.caller.AddTallies(ctx, fit)
	for _, i := range unsynced {
		failed = append(failed, places[i])
	}
	for _, i := range refused {
		late = append(late, places[i])
	}
	slices.Sort(failed)
	slices.Sort(late)
	return failed, late
}

// Tallies merges a majority's tallies for a key, ordered by bucket and origin.
func (s *Store) Tallies(ctx context.Context, key string) ([]Tally, error) {
	if err := checkSize(key, nil); err != nil {
		return nil, err
	}
	stored, err := s.caller.Tallies(ctx, key)
	return exportTallies(slices.DeleteFunc(stored, tally.Tally.IsPurge)), err
}

// TalliesOf is Tallies for each of many keys, with one call to each node for hundreds of them.
func (s *Store) TalliesOf(ctx context.Context, keys []string) ([][]Tally, error) {
	for _, key := range keys {
		if err := checkSize(key, nil); err != nil {
			return nil, err
		}
	}
	stored, err := s.caller.TalliesOf(ctx, keys)
	if err != nil {
		return nil, err
	}
	tallies := make([][]Tally, len(keys))
	for i := range stored {
		tallies[i] = exportTallies(slices.DeleteFunc(stored[i], tally.Tally.IsPurge))
	}
	return tallies, nil
}

// PurgeTallies removes the keys' tallies for good, from level 2 on. Each key keeps a mark of a few
// bytes, so that later tallies are acknowledged and discarded. After an error it may be called again.
func (s *Store) PurgeTallies(ctx context.Context, keys []string) error {
	if err := s.needLevel(disk.ForgettingLevel); err != nil {
		return err
	}
	marks := make([]tally.Tally, len(keys))
	for i, key := range keys {
		if err := checkSize(key, nil); err != nil {
			return err
		}
		marks[i] = tally.Purge(key)
	}
	if failed, _ := s.caller.AddTallies(ctx, marks); len(failed) > 0 {
		return fmt.Errorf("%w: %d of %d keys may not be purged", ErrUnavailable, len(failed), len(keys))
	}
	return nil
}

// TalliesPurged asks a majority whether PurgeTallies was given the key.
func (s *Store) TalliesPurged(ctx context.Context, key string) (bool, error) {
	if err := checkSize(key, nil); err != nil {
		return false, err
	}
	stored, err := s.caller.Tallies(ctx, key)
	return len(stored) > 0 && stored[0].IsPurge(), err
}

// Fold visits the keys whose primary this node is, and replaces each one's tallies in
// buckets up to and including through (an earlier compacted tally among them) by a single
// tally of origin 0 and bucket through, with the sum of their totals and the detail
// that merge returns. Tallies that arrive later for those buckets are dropped.
// confirm is called between reading tallies and replacing them, and its error ends the pass.
func (s *Store) Fold(ctx context.Context, through uint64, merge func([]Tally) (detail []byte), confirm func() error) error {
	return s.Compact(ctx, Compaction{
		Through: through, Confirm: confirm,
		Ready: func(string) bool { return true },
		Merge: func(tallies []Tally) ([]byte, bool) { return merge(tallies), true },
	})
}

// Compaction is Fold's arguments, with two ways to leave a key for a later pass. Every field is needed.
type Compaction struct {
	Through uint64
	// Ready is asked before a key's tallies are read, so they include whatever it has stored.
	Ready   func(key string) bool
	Merge   func([]Tally) (detail []byte, ok bool)
	Confirm func() error
}

// Compact is Fold for the keys that Ready and Merge agree to.
func (s *Store) Compact(ctx context.Context, compaction Compaction) error {
	return s.caller.Compact(ctx, s.pacer, quorum.Compaction{
		Through: compaction.Through, Ready: compaction.Ready, Confirm: compaction.Confirm,
		Merge: func(stored []tally.Tally) ([]byte, bool) { return compaction.Merge(exportTallies(stored)) },
	})
}
