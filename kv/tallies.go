package kv

import (
	"context"
	"slices"

	"github.com/slugring/slugring/kv/internal/tally"
)

// Tally is a running total that one origin keeps for a key and a bucket. Of two
// with the same key, bucket and origin, replicas keep the higher Total, with its
// Detail. The key need not have a register. Origin 0 marks what Fold made.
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
	var fit []tally.Tally
	var places []int
	for i, t := range tallies {
		if checkSize(t.Key, t.Detail) != nil {
			failed = append(failed, i)
		} else {
			fit, places = append(fit, tally.Tally(t)), append(places, i)
		}
	}
	for _, i := range s.caller.AddTallies(ctx, fit) {
		failed = append(failed, places[i])
	}
	slices.Sort(failed)
	return failed
}

// Tallies merges a majority's tallies for a key, ordered by bucket and origin.
func (s *Store) Tallies(ctx context.Context, key string) ([]Tally, error) {
	if err := checkSize(key, nil); err != nil {
		return nil, err
	}
	stored, err := s.caller.Tallies(ctx, key)
	return exportTallies(stored), err
}

// Fold visits the keys that this node owns, and replaces each one's tallies in
// buckets up to and including through (an earlier fold among them) by a single
// tally of origin 0 and bucket through, with the sum of their totals and the detail
// that merge returns. Tallies that arrive later for those buckets are dropped.
// confirm is called between reading tallies and replacing them, and its error ends the pass.
func (s *Store) Fold(ctx context.Context, through uint64, merge func([]Tally) (detail []byte), confirm func() error) error {
	return s.caller.Fold(ctx, s.pacer, through, func(stored []tally.Tally) []byte { return merge(exportTallies(stored)) }, confirm)
}
