package clicks

import (
	"cmp"
	"context"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// datedBucket holds the imported visits that have dates, as one history. Under their own
// quarters a compacted tally would refuse them, and a second import could not replace them.
const datedBucket = importedBucket - 1

// Dated is the visits with dates that a link had in another service.
type Dated struct {
	Link uint64
	Runs []Run // in any order; those that are not Combined are loose
}

// ImportDated stores each link's visits, and returns the indexes of those that it could not. A link keeps the
// most that it was given at once, so a repeat changes nothing. They are part of its imported total. It needs level 2.
func ImportDated(ctx context.Context, store *kv.Store, links []Dated) (failed []int) {
	tallies := make([]kv.Tally, len(links))
	for i, dated := range links {
		past := historyOfRuns(dated.Runs)
		detail, _ := past.compact() // only audiences can fail it, and it has none
		// The history names its own format, which may be the first release's. That could not read this bucket.
		tallies[i] = kv.Tally{
			Key: linkKey(dated.Link), Bucket: datedBucket, Origin: importedOrigin,
			Total: past.DatedVisits(), Detail: slices.Concat([]byte{combinedFormat}, detail),
		}
	}
	failed, _ = addTallies(ctx, store, tallies) // no compaction reaches their bucket
	return failed
}

func historyOfRuns(runs []Run) (h History) {
	for _, run := range slices.SortedFunc(slices.Values(runs), func(a, b Run) int { return a.At.Compare(b.At) }) {
		added := counts{sum: sum{clicks: run.Visits}}
		switch {
		case run.Bot:
			added.sum = sum{bots: run.Visits}
		case run.Combined:
			added.combinations = []combination{{run.Traits, run.Visits}}
		default:
			for trait := range visitor.Traits(run.Traits) {
				added.addTrait(trait, run.Visits)
			}
		}
		h.add(quarterOf(run.At), added)
	}
	return h
}

// cancelsDated reports whether the tallies after one in datedBucket begin with the mark of a Reset that covers it.
func cancelsDated(later []kv.Tally, dated kv.Tally) bool {
	return len(later) > 0 && later[0].Bucket == datedBucket && later[0].Total >= dated.Total
}

// addDated merges the detail of a tally in datedBucket, and returns its clicks.
func (h *History) addDated(detail []byte) (clicks uint64, err error) {
	var dated History
	in := readDetail(detail)
	if err := cmp.Or(in.err(), dated.decode(in.Rest)); err != nil {
		return 0, err
	}
	all := slices.Concat(dated.points, h.points)
	slices.SortFunc(all, func(a, b point) int { return cmp.Compare(a.quarter, b.quarter) })
	h.points = all[:0]
	for _, next := range all {
		if last := len(h.points) - 1; last >= 0 && h.points[last].quarter == next.quarter {
			h.points[last] = point{next.quarter, next.plus(h.points[last].sum), next.combined + h.points[last].combined}
		} else {
			h.points = append(h.points, next)
		}
	}
	h.cells, h.periods = append(dated.cells, h.cells...), append(dated.periods, h.periods...)
	slices.SortStableFunc(h.periods, func(a, b period) int { return cmp.Compare(a.first, b.first) })
	return dated.AllClicks(), nil
}

// DatedVisits counts the clicks and bots that have a time, imported or not.
func (h *History) DatedVisits() uint64 { return h.points.between(0, endOfTime).visits() }
