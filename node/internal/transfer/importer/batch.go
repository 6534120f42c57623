package importer

import (
	"context"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// batchTextBytes keeps a batch within client.MaxBatchBytes even if JSON spells each byte with six.
const batchTextBytes = client.MaxBatchBytes / 8

// batch is a run of consecutive rows of a file.
type batch struct {
	rows      []linkfile.Row
	notes     []string
	slugs     map[link.Name]bool // as the server will spell them
	bytes     int
	passwords map[string]bool
	last      bool
	err       error // why the file was not read to its end
}

func newBatch() batch { return batch{slugs: map[link.Name]bool{}, passwords: map[string]bool{}} }

func (b *batch) sharesSlug(other batch) bool {
	for slug := range other.slugs {
		if b.slugs[slug] {
			return true
		}
	}
	return false
}

func (b *batch) add(row linkfile.Row, totals *domainTotals) (full bool) {
	if name, ok := nameOf(row); ok {
		b.slugs[name] = true
		totals.add(&row, name.Slug)
	}
	b.rows = append(b.rows, row)
	b.bytes += row.TextBytes()
	if row.Link.Password != "" {
		b.passwords[row.Link.Password] = true
	}
	return len(b.rows) == client.MaxBatchLinks || len(b.passwords) == client.MaxBatchPasswords || b.bytes >= batchTextBytes
}

func (im *Importer) readBatches(ctx context.Context, rows Rows, batches chan<- batch) {
	next := newBatch()
	handOver := func() error {
		select {
		case batches <- next:
			next = newBatch()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	note := func(note string) { next.notes = append(next.notes, note) }
	totals, domains := newDomainTotals(note), hosts{Importer: im, note: note, domains: map[string]string{}}
	updated := updates{}
	err := rows(ctx, note, func(row linkfile.Row) error {
		if err := domains.place(ctx, &row); err != nil {
			return err
		}
		if im.Update {
			if err := updated.admit(&row, im.Domain != ""); err != nil {
				return err
			}
		}
		if next.add(row, totals) {
			return handOver()
		}
		return nil
	})
	next.last, next.err = true, err
	_ = handOver() // it fails only when nobody is left to tell
}
