package importer

import (
	"context"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// maxPlanned bounds a dry run's memory. Links past it are compared only with those before it.
const maxPlanned = 1 << 19

// plan is the links that a dry run would have added so far, which the cluster cannot know of.
type plan struct {
	index map[uint64]uint32 // a position in links, by a hash of the link's identity; a map of whole links would take twice the memory
	links []plannedLink
}

type plannedLink struct {
	line, destination uint32
	fingerprint       linkfile.Fingerprint
}

func newPlan() *plan { return &plan{index: map[uint64]uint32{}} }

// correctDryRun corrects a dry run's outcomes by what earlier batches would have added.
func (im *Importer) correctDryRun(ctx context.Context, sent *sentBatch, planned *plan) error {
	overruled := map[link.Name]bool{} // the slugs that the dry run granted to a row, although an earlier batch would have taken them
	for i, row := range sent.rows {
		slug, valid := nameOf(row)
		// The cluster judged this row against the overruled one, so it is asked about this row alone.
		if overruled[slug] && row.Problem == nil {
			sent.outcomes[i] = Outcome{Line: row.Line, Given: row.Link, omitted: row.Omitted}
			if err := im.Retry.Do(ctx, func() error { return im.send(ctx, sent.outcomes[i:i+1]) }); err != nil {
				sent.outcomes = sent.outcomes[:i]
				return err
			}
		}
		if planned.revise(&sent.outcomes[i]) && valid {
			overruled[slug] = true
		}
	}
	return nil
}

// revise corrects the outcome of a row whose link an earlier row would have added.
func (p *plan) revise(outcome *Outcome) (revised bool) {
	link := outcome.Link
	if link == nil || outcome.Present {
		return false
	}
	identity, fingerprint := link.Slug, linkfile.FingerprintOf(*link)
	if identity == "" {
		identity = fmt.Sprintf("%q %v", link.Destination, fingerprint)
	}
	key, destination := xxhash.Sum64String(link.Domain+"/"+identity), uint32(xxhash.Sum64String(link.Destination))
	at, taken := p.index[key]
	switch {
	case taken && p.links[at].destination == destination:
		outcome.Present, outcome.differs = true, fingerprint.Differences(p.links[at].fingerprint)
	case taken:
		outcome.Link, outcome.Reason = nil, fmt.Sprintf("the slug is taken by line %d, which has another destination", p.links[at].line)
	case len(p.links) < maxPlanned:
		p.index[key] = uint32(len(p.links))
		p.links = append(p.links, plannedLink{uint32(outcome.Line), destination, fingerprint})
	}
	return taken
}
