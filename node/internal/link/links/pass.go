package links

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
)

// The index gives links in order, at the price of a random read on every replica. A pass reads all links
// in the order of the disk, on one replica, and each costs some fifty times less. A list starts on the
// index, since a common word or a small team ends there, and changes to a pass if that finds too little.
const (
	// trialShare holds the index to about a fifth of the cost of a pass.
	trialShare = 250
	// minTrial and scanEntries are the fewest and the most entries for one scan to examine.
	minTrial, scanEntries = 256, 4096
	// maxPassLinks is the most links on one node for which a pass is still quick enough for a page of a search.
	maxPassLinks = 10_000_000

	parallelReads = 64
)

// indexTrial is how long a list stays on the index. The zero value stays for good.
type indexTrial struct{ entries, scans int }

func (s *Service) newIndexTrial() indexTrial {
	if s.store.Level() < 2 { // a pass would bring every link to this node
		return indexTrial{}
	}
	held := s.store.Metrics().Count
	if held > maxPassLinks {
		return indexTrial{}
	}
	entries := max(minTrial, int(held/trialShare))
	return indexTrial{entries, 1 + entries/scanEntries}
}

func (t indexTrial) examine(limit int) int {
	if t.scans == 0 {
		return 0
	}
	return max(t.entries, 2*limit)
}

// isLost reports whether the trial is over, and its latest scan found too few of the links that are still wanted.
func (t indexTrial) isLost(scans, found, wanted int) bool {
	return t.scans > 0 && scans >= t.scans && found*maxScans < wanted
}

// readAll fills the rest of a page by a pass.
func (s *Service) readAll(ctx context.Context, caller auth.Caller, query Query, read *reading) error {
	pass, err := newPass(caller, query)
	if err != nil {
		return err
	}
	pass.After, pass.Keep = []byte(read.position), query.Limit-len(read.links)
	result, err := s.run(ctx, pass)
	if err != nil {
		return err
	}
	rows := result.Rows()
	found, err := s.readRows(ctx, caller, query, rows)
	if err != nil {
		return err
	}
	read.links = append(read.links, found...)
	if read.ended = result.Before+len(rows) == result.Total; !read.ended {
		read.position = rows[len(rows)-1].Position
	}
	return nil
}

func newPass(caller auth.Caller, query Query) (link.Pass, error) {
	scopes, err := query.scopes(caller)
	return link.Pass{Scopes: scopes, Criteria: query.criteria(), Filter: link.Filter(query.Text)}, err
}

func (s *Service) run(ctx context.Context, pass link.Pass) (*link.Result, error) {
	question, result := pass.Question()
	return result, s.store.Reduce(ctx, question, result.Merge)
}

// readRows returns the links of rows as they are now, less those that have left the list since the pass.
func (s *Service) readRows(ctx context.Context, caller auth.Caller, query Query, rows []link.Row) ([]link.Link, error) {
	found, filter := make([]link.Link, len(rows)), link.Filter(query.Text)
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, row := range rows {
		reads.Go(func() error {
			value, err := s.store.Read(ctx, row.Name().Key())
			if err != nil || value.Version == 0 || link.IsAlias(value) {
				return err
			}
			l, err := decode(row.Name(), value)
			if err == nil && query.admits(caller, l) && l.Matches(filter) {
				found[i] = l
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(l link.Link) bool { return l.Slug == "" }), nil
}
