package v1

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

const (
	parallelLookups = 64
	// maxVisitCommas is more than the largest import of visits needs. Counting them refuses millions of empty groups before they take memory.
	maxVisitCommas = 16 * client.MaxVisitGroups
)

func (h transferRoutes) importVisits(r *route.Request) error {
	if bytes.Count(r.Body(), []byte(",")) > maxVisitCommas {
		return tooManyVisits()
	}
	var given client.VisitImport
	if err := route.DecodeJSON(r.Body(), &given); err != nil {
		return err
	}
	results, err := h.storeVisits(r.Context(), r.Caller, given)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.VisitImportResults{Results: results})
}

func tooManyVisits() error {
	return refusal.New(refusal.TooLarge, "an import of visits takes at most %d links and %d groups; send other links in another, "+
		"and group one link's visits by the day", client.MaxBatchLinks, client.MaxVisitGroups)
}

// visitedLink is one link of an import of visits, and what became of it.
type visitedLink struct {
	clicks.Dated
	visits uint64
	err    error
}

func (h transferRoutes) storeVisits(ctx context.Context, caller auth.Caller, given client.VisitImport) ([]client.VisitImportResult, error) {
	groups := 0
	for _, l := range given.Links {
		groups += len(l.Visits)
	}
	if len(given.Links) > client.MaxBatchLinks || groups > client.MaxVisitGroups {
		return nil, tooManyVisits()
	}
	if groups > 0 {
		if err := store.RequireLevel(h.store, 2, "an import of visits with dates"); err != nil {
			return nil, err
		}
	}
	all := make([]visitedLink, len(given.Links))
	var lookups errgroup.Group
	lookups.SetLimit(parallelLookups)
	for i := range all {
		lookups.Go(func() error {
			all[i] = h.readVisits(ctx, caller, given.Links[i])
			return nil
		})
	}
	_ = lookups.Wait() // each link has its own error

	results, err := h.countVisits(ctx, all)
	if err != nil {
		return nil, err
	}
	// A link that has as many stays as it is. Otherwise importing from this very cluster would count its visits twice.
	var owed []clicks.Dated
	for i, l := range all {
		if l.err == nil && l.visits > results[i].DatedVisits {
			owed = append(owed, l.Dated)
		}
	}
	if len(owed) == 0 {
		return results, nil
	}
	if len(clicks.ImportDated(ctx, h.store, owed)) > 0 {
		return nil, kv.ErrUnavailable
	}
	return h.countVisits(ctx, all)
}

func (h transferRoutes) readVisits(ctx context.Context, caller auth.Caller, given client.LinkVisits) (l visitedLink) {
	owned, err := h.links.Owned(ctx, caller, link.Name{Domain: given.Domain, Slug: given.Slug})
	if err != nil {
		return visitedLink{err: err}
	}
	l.Link = owned.ID
	now := time.Now()
	for i, group := range given.Visits {
		if group.Count == 0 || group.Count > client.MaxClicks-l.visits {
			return visitedLink{err: refusal.BadInput("visits[%d].count must be 1 or more, and all together at most %d", i, uint64(client.MaxClicks))}
		}
		if !visitlog.Plausible(group.Time, now) {
			return visitedLink{err: refusal.BadInput("visits[%d].time must lie between the year 2000 and now", i)}
		}
		l.visits += group.Count
		l.Runs = append(l.Runs, clicks.Run{
			At: group.Time, Visits: group.Count, Bot: group.Bot, Combined: group.Detailed, Traits: visitor.ImportedTraits(group.VisitTraits),
		})
	}
	return l
}

func (h transferRoutes) countVisits(ctx context.Context, all []visitedLink) ([]client.VisitImportResult, error) {
	results := make([]client.VisitImportResult, len(all))
	var ids []uint64
	var places []int
	for i, l := range all {
		if l.err == nil {
			ids, places = append(ids, l.Link), append(places, i)
			continue
		}
		why := problem.From(l.err)
		if why.Status >= http.StatusInternalServerError {
			return nil, l.err
		}
		results[i] = client.VisitImportResult{Status: why.Status, Detail: why.Detail, Code: why.Code}
	}
	return results, clicks.ReadEach(ctx, h.store, ids, func(i int, past *clicks.History) {
		results[places[i]] = client.VisitImportResult{Status: http.StatusOK, Clicks: past.AllClicks(), DatedVisits: past.DatedVisits()}
	})
}
