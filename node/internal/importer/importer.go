// Package importer sends a file of links to a cluster in batches, in bounded
// memory, and says what became of each row.
package importer

import (
	"context"
	"io"
	"net/http"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/client"
	"github.com/slugring/slugring/node/internal/linkfile"
	"github.com/slugring/slugring/node/internal/problem"
)

// Importer is the settings of an import. Run calls its functions on its own goroutine, in the file's order.
type Importer struct {
	Client    *client.Client
	Patience  client.Patience
	DateOrder linkfile.DateOrder
	DryRun    bool

	Note   func(string)
	Report func(Outcome)
}

// Outcome is what became of one link of a file.
type Outcome struct {
	Line    int
	Given   api.BatchLink
	Link    *api.Link // nil if it was left out
	Present bool      // the cluster had it already
	Reason  string    // why it was left out
}

// Run imports a file. After an error, what was reported stands, and running it again is harmless.
func (im *Importer) Run(ctx context.Context, file io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The next batch is read while one is sent. Only one is sent at a time, so
	// that of two rows that want a slug the first gets it.
	batches := make(chan batch)
	go readBatches(ctx, file, im.DateOrder, batches)
	planned := plan{}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next := <-batches:
			for _, note := range next.notes {
				im.Note(note)
			}
			outcomes, err := im.send(ctx, next.rows)
			for _, outcome := range outcomes {
				if im.DryRun {
					planned.revise(&outcome)
				}
				if outcome.settled() {
					im.Report(outcome)
				}
			}
			if err != nil {
				return err
			}
			if next.last {
				return next.err
			}
		}
	}
}

func (o *Outcome) settled() bool { return o.Link != nil || o.Reason != "" }

// send returns an outcome for each row. After an error some are not settled.
func (im *Importer) send(ctx context.Context, rows []linkfile.Row) ([]Outcome, error) {
	outcomes := make([]Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = Outcome{Line: row.Line, Given: row.Link}
		if row.Problem != nil {
			outcomes[i].Reason = row.Problem.Error()
		}
	}
	return outcomes, im.Patience.Do(ctx, func() error { return im.settle(ctx, outcomes) })
}

// settle sends the links whose outcome is not known yet, and fails if one stays unknown.
func (im *Importer) settle(ctx context.Context, outcomes []Outcome) error {
	request := api.Batch{Import: true, DryRun: im.DryRun}
	var open []*Outcome
	for i := range outcomes {
		if !outcomes[i].settled() {
			open, request.Links = append(open, &outcomes[i]), append(request.Links, outcomes[i].Given)
		}
	}
	if len(open) == 0 {
		return nil
	}
	results, err := im.Client.Batch(ctx, request)
	if err != nil {
		return err
	}
	for i, result := range results {
		if result.Status >= http.StatusInternalServerError {
			err = problem.New(result.Status, "%s", result.Detail)
		} else {
			open[i].Link, open[i].Present, open[i].Reason = result.Link, result.Status == http.StatusOK, result.Detail
		}
	}
	return err
}
