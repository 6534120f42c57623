package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

const (
	// parallelReads is how many links' visits are asked of their service at once.
	parallelReads = 4
	// readsAtOnce bounds the logs in memory.
	readsAtOnce = 32
)

// pastLink is an imported link whose visits are looked after.
type pastLink struct {
	*Outcome
	past *linkfile.Past
	log  *visitlog.Log // nil until it is read
}

// visitImport gives the links of a run their dated visits. It keeps no state between
// runs: the cluster says how many each link has, and those that have all are not read again.
type visitImport struct {
	*Importer
	// failure is why the service's visits could not be read. The links matter more, so they go on without.
	failure     error
	unsupported bool
}

// finish also sets the counts of each outcome that has visits, or with Compare, clicks.
func (v *visitImport) finish(ctx context.Context, sent *sentBatch) error {
	var links []*pastLink
	for i, row := range sent.rows {
		if outcome := &sent.outcomes[i]; outcome.Link != nil && (row.Past != nil || v.Compare && row.Link.Clicks > 0) {
			links = append(links, &pastLink{Outcome: outcome, past: row.Past})
		}
	}
	if err := v.send(ctx, links); err != nil {
		return err
	}
	links = slices.DeleteFunc(links, func(l *pastLink) bool { return l.past == nil || l.DatedVisits >= l.past.Visits })
	for some := range slices.Chunk(links, readsAtOnce) {
		if v.failure != nil || v.unsupported {
			break
		}
		v.failure = readLogs(ctx, some)
		if err := v.sendLogs(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func readLogs(ctx context.Context, links []*pastLink) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for _, l := range links {
		reads.Go(func() error {
			log, err := l.past.Read(ctx)
			switch {
			case errors.Is(err, linkfile.ErrNoPast):
				l.Notes = append(l.Notes, err.Error())
			case err != nil:
				return fmt.Errorf("cannot read the visits of %.100q: %w", l.Link.Slug, err)
			default:
				if l.log = log; log.Grain() != visitlog.ByQuarterHour {
					l.Notes = append(l.Notes, "its visits are so many that they keep "+log.Grain().Loss())
				}
			}
			return nil
		})
	}
	return reads.Wait()
}

// sendLogs sends as many links at once as a request takes.
func (v *visitImport) sendLogs(ctx context.Context, links []*pastLink) error {
	var next []*pastLink
	groups := 0
	for _, l := range links {
		if l.log == nil || l.log.Size() == 0 {
			continue
		}
		if groups += l.log.Size(); groups > client.MaxVisitGroups {
			if err := v.send(ctx, next); err != nil {
				return err
			}
			next, groups = nil, l.log.Size()
		}
		next = append(next, l)
	}
	return v.send(ctx, next)
}

// send stores the logs that have been read, and reads each link's counts.
func (v *visitImport) send(ctx context.Context, links []*pastLink) error {
	if len(links) == 0 || v.unsupported {
		return nil
	}
	var request client.VisitImport
	for _, l := range links {
		visits := client.LinkVisits{Domain: l.Link.Domain, Slug: l.Link.Slug}
		if l.log != nil {
			visits.Visits, l.log = l.log.Groups(), nil
		}
		request.Links = append(request.Links, visits)
	}
	var results []client.VisitImportResult
	err := v.Retry.Do(ctx, func() (err error) {
		results, err = v.Client.ImportVisits(ctx, request)
		return err
	})
	if why, refused := errors.AsType[*client.Problem](err); refused && (why.Code == code.LevelTooLow || why.Status == http.StatusNotFound) {
		v.unsupported = true
		v.Note("clicks come in without their dates until every node is upgraded; then import again to add those")
		return nil
	}
	if err != nil {
		return err
	}
	for i, result := range results {
		if links[i].Clicks, links[i].DatedVisits = result.Clicks, result.DatedVisits; result.Status != http.StatusOK {
			links[i].Notes, links[i].past = append(links[i].Notes, "its visits get no dates: "+result.Detail), nil
		}
	}
	return nil
}
