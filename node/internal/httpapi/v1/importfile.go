package v1

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/transfer/importer"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

const (
	// maxImportRows bounds one request's work: a file of short rows could hold a million.
	maxImportRows = 100_000
	shownLinks    = 20
	importRetry   = 5 * time.Second
)

// importFile runs the command line's importer on the request's body.
func (h transferRoutes) importFile(r *route.Request) error {
	order, dryRun := linkfile.DateOrder(r.Query("dateOrder")), r.Query("dryRun")
	if !slices.Contains([]linkfile.DateOrder{"", linkfile.DayFirst, linkfile.MonthFirst}, order) {
		return refusal.InField("dateOrder", refusal.BadInput("dateOrder is dmy or mdy"))
	}
	for _, flag := range []string{"dryRun", "update"} {
		if !slices.Contains([]string{"", "true", "false"}, r.Query(flag)) {
			return refusal.InField(flag, refusal.BadInput("%s is true or false", flag))
		}
	}
	// The importer's goroutines may outlive a cancelled request, whose bytes are then reused.
	file := bytes.Clone(r.HTTP.PostBody())
	if err := checkImportFile(file); err != nil {
		return refusal.InField("file", err)
	}

	report, answer := importer.NewReport(dryRun == "true"), client.ImportedFile{Links: []client.Link{}}
	run := importer.Importer{
		Client: &localBatches{job: job{transferRoutes: h, caller: r.Caller, host: r.Host()}, baseURL: r.BaseURL()},
		Retry:  &client.Retry{Limit: importRetry}, DateOrder: order, DryRun: report.DryRun, Team: r.Query("team"), Domain: r.Query("domain"), Note: report.Note,
		Update: r.Query("update") == "true",
		Report: func(outcome importer.Outcome) {
			report.Add(outcome)
			if outcome.Link != nil && !outcome.Present && len(answer.Links) < shownLinks {
				answer.Links = append(answer.Links, *outcome.Link)
			}
		},
	}
	if _, err := h.links.Site(run.Domain); err != nil {
		return err
	}
	if err := run.Run(r.Context(), bytes.NewReader(file)); err != nil {
		var ok bool
		if answer.Stopped, ok = errors.AsType[*client.Problem](err); !ok {
			answer.Stopped = problem.From(err)
		}
	}
	answer.ImportReport, answer.Complete = report.ImportReport, answer.Stopped == nil
	return r.JSON(http.StatusOK, answer)
}

// checkImportFile reads a file to its end, so that one that is too long or breaks off adds no link.
func checkImportFile(file []byte) error {
	tooLong := refusal.New(refusal.TooLarge, "the file has over %d links; split it, or use slugring import", maxImportRows).
		WithCode(code.FileTooLong).WithValues(code.Values{Limit: maxImportRows})
	rows := 0
	err := linkfile.Read(bytes.NewReader(file), linkfile.Options{Note: func(string) {}}, func(linkfile.Row) error {
		if rows++; rows > maxImportRows {
			return tooLong
		}
		return nil
	})
	switch {
	case rows > maxImportRows:
		return tooLong
	case err != nil:
		return refusal.BadInput("%v", err).WithCode(code.FileUnreadable).WithValues(code.Values{Value: err.Error()})
	}
	return nil
}

// localBatches runs an importer's batches on this node, one at a time, since the request has reserved room for one.
type localBatches struct {
	job     job
	baseURL string
	running sync.Mutex
}

func (l *localBatches) Batch(ctx context.Context, batch client.Batch) ([]client.BatchResult, error) {
	l.running.Lock()
	defer l.running.Unlock()
	items := make([]item, len(batch.Links))
	for i, given := range batch.Links {
		items[i].given = given
	}
	return l.job.runBatch(ctx, l.baseURL, batch, items)
}

// ImportVisits gives a refusal as a node's answer would, since the importer tells them apart by that.
func (l *localBatches) ImportVisits(ctx context.Context, visits client.VisitImport) ([]client.VisitImportResult, error) {
	l.running.Lock()
	defer l.running.Unlock()
	results, err := l.job.storeVisits(ctx, l.job.caller, visits)
	if err != nil {
		return nil, problem.From(err)
	}
	return results, nil
}
