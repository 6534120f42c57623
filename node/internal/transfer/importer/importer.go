// Package importer sends a file of links to a cluster in batches, in bounded
// memory, and says what became of each row.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// Batcher runs batches of creates and of visits: a client.Client, or a node itself.
type Batcher interface {
	Batch(context.Context, client.Batch) ([]client.BatchResult, error)
	ImportVisits(context.Context, client.VisitImport) ([]client.VisitImportResult, error)
}

// Importer is the settings of an import. Run calls its functions on its own goroutine, in the file's order.
type Importer struct {
	Client    Batcher
	Retry     *client.Retry
	DateOrder linkfile.DateOrder
	DryRun    bool
	Update    bool   // links that are there already take their rows' values
	Compare   bool   // outcomes have the counts of links with clicks
	Team      string // if set, replaces the team of every row
	Domain    string // if set, replaces the domain of every row
	// Awaited reports a domain that only a dry run has kept from being registered. It may be nil.
	Awaited func(host string) bool

	Note   func(string) // of the file as a whole
	Report func(Outcome)
}

// Outcome is what became of one link of a file.
type Outcome struct {
	Line    int
	Given   client.BatchLink
	Link    *client.Link // nil if it was left out
	Present bool         // the cluster had it already
	Changed []string     // the fields of it that an update changed
	Reason  string       // why it was left out
	Notes   []string     // how a link that was not left out differs from its row
	Altered bool         // one of the Notes is about what a visitor gets

	// Clicks and DatedVisits are the link's, here. They are read only if its row has dated visits, or for Compare.
	Clicks, DatedVisits uint64

	omitted []string // as in linkfile.Row
	// These are as in client.BatchResult.
	differs []string
	code    code.Code
	values  code.Values
}

// Run imports a file. After an error, what was reported stands, and running it again is harmless.
func (im *Importer) Run(ctx context.Context, file io.Reader) error {
	return im.RunRows(ctx, func(_ context.Context, note func(string), visit func(linkfile.Row) error) error {
		return linkfile.Read(file, linkfile.Options{DateOrder: im.DateOrder, Note: note}, visit)
	})
}

// Rows visits links in order, and tells note what a user should know of them as a whole.
type Rows func(ctx context.Context, note func(string), visit func(linkfile.Row) error) error

// progress is what a run carries from batch to batch.
type progress struct {
	planned *plan
	visits  visitImport
}

// RunRows is Run for links that come from elsewhere.
func (im *Importer) RunRows(ctx context.Context, rows Rows) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan batch)
	go im.readBatches(ctx, rows, batches)
	run := &progress{planned: newPlan(), visits: visitImport{Importer: im}}
	var earlier *sentBatch
	for {
		var next batch
		select {
		case <-ctx.Done():
			return cmp.Or(im.finish(ctx, earlier, run), context.Cause(ctx))
		case next = <-batches:
		}
		// Two batches are in flight at once, to keep the cluster busy, unless they share a slug: the earlier row must get it.
		if earlier != nil && earlier.sharesSlug(next) {
			if err := im.finish(ctx, earlier, run); err != nil {
				return err
			}
			earlier = nil
		}
		later := im.start(ctx, next)
		if err := im.finish(ctx, earlier, run); err != nil {
			return err
		}
		if next.last {
			err := im.finish(ctx, later, run)
			return cmp.Or(err, errors.Join(next.err, run.visits.failure))
		}
		earlier = later
	}
}

// sentBatch is a batch that has been sent.
type sentBatch struct {
	batch
	outcomes []Outcome // only the sending goroutine may use them until done receives
	done     chan error
}

func (im *Importer) start(ctx context.Context, next batch) *sentBatch {
	sent := &sentBatch{batch: next, outcomes: make([]Outcome, len(next.rows)), done: make(chan error, 1)}
	for i, row := range next.rows {
		if im.Team != "" {
			row.Link.Team = im.Team
			next.rows[i].Omitted = slices.DeleteFunc(slices.Clone(row.Omitted), func(field string) bool { return field == "team" })
			row.Link.Keep = slices.DeleteFunc(row.Link.Keep, func(field string) bool { return field == "team" })
		}
		sent.outcomes[i] = Outcome{Line: row.Line, Given: row.Link, omitted: row.Omitted}
		if row.Problem != nil {
			sent.outcomes[i].Reason = row.Problem.Error()
		} else if im.awaits(row.Link.Domain) { // the cluster cannot judge it yet
			sent.outcomes[i].Link = &client.Link{PublicLink: client.PublicLink{Domain: row.Link.Domain, Slug: row.Link.Slug, Destination: row.Link.Destination}}
		}
	}
	go func() { sent.done <- im.Retry.Do(ctx, func() error { return im.send(ctx, sent.outcomes) }) }()
	return sent
}

// finish waits for a batch, if there is one, and reports the outcomes that are known.
func (im *Importer) finish(ctx context.Context, sent *sentBatch, run *progress) error {
	if sent == nil {
		return nil
	}
	err := <-sent.done
	for _, note := range sent.notes {
		im.Note(note)
	}
	if im.DryRun {
		err = cmp.Or(err, im.correctDryRun(ctx, sent, run.planned))
	} else if err == nil {
		err = run.visits.finish(ctx, sent)
	}
	for i, outcome := range sent.outcomes {
		if outcome.Link != nil {
			outcome.describe(sent.rows[i])
			if im.Compare {
				outcome.compareVisitsLeft()
			}
		}
		if outcome.isKnown() {
			im.Report(outcome)
		}
	}
	return err
}

func (im *Importer) awaits(host string) bool { return im.Awaited != nil && im.Awaited(host) }

// describe adds a row's notes, and the fields in which it differs from the link that was there already.
func (o *Outcome) describe(row linkfile.Row) {
	fields := slices.DeleteFunc(slices.Clone(o.differs), func(field string) bool { return slices.Contains(row.Omitted, field) })
	notes := slices.Clip(row.Notes)
	if at := slices.Index(fields, "clicks"); at >= 0 {
		fields = slices.Delete(fields, at, at+1)
		notes = append(notes, "an earlier row gives the same link another click total, and only the higher counts")
	}
	if len(fields) > 0 {
		notes = append(notes, "the link is there already and is not changed, but this row differs from it in "+english.WordSeries(fields, "and"))
	}
	if len(o.Changed) > 0 {
		notes = append(notes, "the update changes its "+english.WordSeries(o.Changed, "and"))
	}
	o.Notes = append(notes, o.Notes...)
	o.Altered = o.Altered || row.Altered || slices.ContainsFunc(fields, func(field string) bool { return field != "title" && field != "tags" && field != "team" })
}

// compareVisitsLeft notes a limited link that was visited in its old service after it was imported.
func (o *Outcome) compareVisitsLeft() {
	if there, here := o.Given.VisitsLeft, o.Link.VisitsLeft; o.Present && there != nil && here != nil && *there < *here {
		o.Altered = true
		o.Notes = append(o.Notes, fmt.Sprintf("it has %d visits left here, and by now only %d there; lower its limit by %d", *here, *there, *here-*there))
	}
}

func (o *Outcome) isKnown() bool { return o.Link != nil || o.Reason != "" }

// send sends the links whose outcome is not known yet, and fails if one stays unknown.
func (im *Importer) send(ctx context.Context, outcomes []Outcome) error {
	request := client.Batch{Import: true, Update: im.Update, DryRun: im.DryRun}
	var open []*Outcome
	for i := range outcomes {
		if !outcomes[i].isKnown() {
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
	again := false
	for i, result := range results {
		if result.Status >= http.StatusInternalServerError {
			err = &client.Problem{Status: result.Status, Detail: result.Detail, Code: result.Code}
		} else if note := im.dropRefused(open[i], result); note != "" {
			open[i].Notes, open[i].Altered, again = append(open[i].Notes, note), true, true
		} else {
			open[i].Link, open[i].Present, open[i].Reason = result.Link, result.Status == http.StatusOK, result.Detail
			open[i].Changed, open[i].differs, open[i].code, open[i].values = result.Changed, result.Differs, result.Code, result.Values
		}
	}
	if again && err == nil {
		return im.send(ctx, outcomes)
	}
	return err
}
