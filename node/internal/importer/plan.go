package importer

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// maxPlanned bounds a dry run's memory. Links past it are compared only with those before it.
const maxPlanned = 1 << 19

// plan is the links that a dry run would have added so far, which the cluster
// cannot know of. It maps a hash of what makes a link the same to its first row.
type plan map[uint64]plannedLink

type plannedLink struct{ line, destination uint32 }

// revise corrects the outcome of a link that an earlier row would have got in before.
func (p plan) revise(outcome *Outcome) {
	link := outcome.Link
	if link == nil || outcome.Present {
		return
	}
	identity := link.Slug
	if identity == "" {
		identity = fmt.Sprintf("%q %q %q %v %d %t", link.Destination, link.Title, link.Tags, link.ExpiresAt, link.RedirectStatus, link.ForwardQuery)
	}
	key, destination := xxhash.Sum64String(identity), uint32(xxhash.Sum64String(link.Destination))
	switch earlier, taken := p[key]; {
	case taken && earlier.destination == destination:
		outcome.Present = true
	case taken:
		outcome.Link, outcome.Reason = nil, fmt.Sprintf("the slug is taken by line %d, which has another destination", earlier.line)
	case len(p) < maxPlanned:
		p[key] = plannedLink{uint32(outcome.Line), destination}
	}
}
