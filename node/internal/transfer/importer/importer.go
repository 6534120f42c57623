// Package importer sends a file of links to a cluster in batches, in bounded
// memory, and says what became of each row.
package importer

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// Batcher runs a batch of creates: a client.Client, or a node itself.
type Batcher interface {
	Batch(context.Context, client.Batch) ([]client.BatchResult, error)
}

// Importer is the settings of an import. Run calls its functions on its own goroutine, in the file's order.
type Importer struct {
	Client    Batcher
	Retry     *client.Retry
	DateOrder linkfile.DateOrder
	DryRun    bool
	Team      string // if set, replaces the team of every row
	Domain    string // if set, replaces the domain of every row

	Note   func(string) // of the file as a whole
	Report func(Outcome)
}

// Outcome is what became of one link of a file.
type Outcome struct {
	Line    int
	Given   client.BatchLink
	Link    *client.Link // nil if it was left out
	Present bool         // the cluster had it already
	Reason  string       // why it was left out
	Notes   []string     // how a link that was not left out differs from its row

	// These are as in client.BatchResult.
	differs []string
	code    code.Code
	values  code.Values
}

// Run imports a file. After an error, what was reported stands, and running it again is harmless.
func (im *Importer) Run(ctx context.Context, file io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan batch)
	go im.readBatches(ctx, file, batches)
	planned := newPlan()
	var earlier *sentBatch
	for {
		var next batch
		select {
		case <-ctx.Done():
			return cmp.Or(im.finish(ctx, earlier, planned), context.Cause(ctx))
		case next = <-batches:
		}
		// Two batches are in flight at once, to keep the cluster busy, unless they share a slug: the earlier row must get it.
		if earlier != nil && earlier.sharesSlug(next) {
			if err := im.finish(ctx, earlier, planned); err != nil {
				return err
			}
			earlier = nil
		}
		later := im.start(ctx, next)
		if err := im.finish(ctx, earlier, planned); err != nil {
			return err
		}
		if next.last {
			return cmp.Or(im.finish(ctx, later, planned), next.err)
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
		}
		sent.outcomes[i] = Outcome{Line: row.Line, Given: row.Link}
		if row.Problem != nil {
			sent.outcomes[i].Reason = row.Problem.Error()
		}
	}
	go func() { sent.done <- im.Retry.Do(ctx, func() error { return im.send(ctx, sent.outcomes) }) }()
	return sent
}

// finish waits for a batch, if there is one, and reports the outcomes that are known.
func (im *Importer) finish(ctx context.Context, sent *sentBatch, planned *plan) error {
	if sent == nil {
		return nil
	}
	err := <-sent.done
	for _, note := range sent.notes {
		im.Note(note)
	}
	if im.DryRun {
		err = cmp.Or(err, im.correctDryRun(ctx, sent, planned))
	}
	for i, outcome := range sent.outcomes {
		if outcome.Link != nil {
			outcome.Notes = append(notesOn(sent.rows[i], outcome.differs), outcome.Notes...)
		}
		if outcome.isKnown() {
			im.Report(outcome)
		}
	}
	return err
}

// notesOn adds to a row's notes the fields in which it differs from the link that was there already.
func notesOn(row linkfile.Row, differs []string) []string {
	fields := slices.DeleteFunc(slices.Clone(differs), func(field string) bool { return slices.Contains(row.Omitted, field) })
	notes := slices.Clip(row.Notes)
	if at := slices.Index(fields, "clicks"); at >= 0 {
		fields = slices.Delete(fields, at, at+1)
		notes = append(notes, "an earlier row gives the same link another click total, and only the higher counts")
	}
	if len(fields) > 0 {
		notes = append(notes, "the link is there already and is not changed, but this row differs from it in "+english.WordSeries(fields, "and"))
	}
	return notes
}

func (o *Outcome) isKnown() bool { return o.Link != nil || o.Reason != "" }

// send sends the links whose outcome is not known yet, and fails if one stays unknown.
func (im *Importer) send(ctx context.Context, outcomes []Outcome) error {
	request := client.Batch{Import: true, DryRun: im.DryRun}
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
		} else if note := dropRefused(&open[i].Given, result); note != "" {
			open[i].Notes, again = append(open[i].Notes, note), true
		} else {
			open[i].Link, open[i].Present, open[i].Reason = result.Link, result.Status == http.StatusOK, result.Detail
			open[i].differs, open[i].code, open[i].values = result.Differs, result.Code, result.Values
		}
	}
	if again && err == nil {
		return im.send(ctx, outcomes)
	}
	return err
}
