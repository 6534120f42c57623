package report

import (
	"context"
	"slices"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/history"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// maxRevised is how many links of one answer have their histories searched for destinations.
const maxRevised = 10

// destinations names the IDs that counts hold in place of URLs. One that it has not found yet is "".
type destinations map[visitor.DestinationID]string

func (d destinations) url(id []byte) string {
	if len(id) != len(visitor.DestinationID{}) {
		return ""
	}
	return d[visitor.DestinationID(id)]
}

// want adds a trait's ID, if it is a destination.
func (d destinations) want(trait visitor.Trait) {
	if trait != nil && trait.Dimension() == visitor.Destination && len(trait.Value()) == len(visitor.DestinationID{}) {
		d[visitor.DestinationID(trait.Value())] = ""
	}
}

func (d destinations) learn(l link.Link) {
	for _, url := range slices.AppendSeq([]string{l.Destination}, l.OtherDestinations()) {
		id := visitor.IdentifyDestination([]byte(url))
		if known, wanted := d[id]; wanted && known == "" {
			d[id] = url
		}
	}
}

func (d destinations) complete() bool {
	for _, url := range d {
		if url == "" {
			return false
		}
	}
	return true
}

// name looks through links as they are, and then through the earlier revisions of the first few that have any.
func (s *Service) name(ctx context.Context, wanted destinations, links []link.Link) error {
	var edited []link.Link
	for _, l := range links {
		if wanted.learn(l); l.Edit.Revision > 0 && len(edited) < maxRevised {
			edited = append(edited, l)
		}
	}
	for _, l := range edited {
		if wanted.complete() {
			break
		}
		revisions, err := history.NewArchive(s.store).Revisions(ctx, l)
		if err != nil {
			return err
		}
		for _, revision := range revisions {
			wanted.learn(revision)
		}
	}
	return nil
}
