package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// Count is visits of all time. Clicks include the imported ones.
type Count struct{ Clicks, Bots uint64 }

func countOf(past *clicks.History) Count { return Count{past.AllClicks(), past.AllBots()} }

// Count returns the summary's visits of all time.
func (s *Summary) Count() Count {
	count := Count{Clicks: s.AllClicks}
	if from, to, ok := s.Span(); ok {
		_, count.Bots = s.Visits(from, to)
	}
	return count
}

// Counts returns each link's Count. After an error some are zero.
func (s *Service) Counts(ctx context.Context, links []link.Link) ([]Count, error) {
	counts := make([]Count, len(links))
	return counts, clicks.ReadEach(ctx, s.store, idsOf(links), func(i int, past *clicks.History) { counts[i] = countOf(past) })
}

// PathFilter is for MissedVisits alone. It passes those whose path was kept and is wanted.
func PathFilter(wanted func(link.Name) bool) Filter {
	return Filter{conditions: []func([]byte) bool{func(traits []byte) bool {
		path := visitor.Find(traits, visitor.Path)
		return path != nil && wanted(link.ParseCompact(string(path.Value())))
	}}}
}

// MaxTags is the most tags that are added up together.
const MaxTags = 100_000

// ErrTooManyTags refuses links that have more than MaxTags tags between them.
var ErrTooManyTags = refusal.BadInput("these links have over %d tags, which is too many to list at once", MaxTags)

// TagTotal is the links that have a tag, and their visits.
type TagTotal struct {
	Tag   string
	Links int
	Count
}

// ByTag returns the totals of the tags of the links that a caller's query finds, in the order of the tags. Past Limits.Summed they come from a survey.
func (s *Service) ByTag(ctx context.Context, caller auth.Caller, query links.Query) ([]TagTotal, error) {
	selection, err := s.links.Select(caller, query)
	if err != nil {
		return nil, err
	}
	found, few, err := s.gatherIfFew(ctx, caller, query, selection)
	if err != nil {
		return nil, err
	}
	if few {
		return s.sumTags(ctx, slices.DeleteFunc(found, func(l link.Link) bool { return len(l.Tags) == 0 }))
	}
	taken, err := s.surveys.get(ctx, selection, Filter{})
	if err != nil {
		return nil, err
	}
	return taken.tags.totals, taken.tags.err
}

func (s *Service) sumTags(ctx context.Context, tagged []link.Link) ([]TagTotal, error) {
	var tags tagTotals
	for i := range tagged {
		tags.addLink(&tagged[i])
	}
	err := clicks.ReadEach(ctx, s.store, idsOf(tagged), func(i int, past *clicks.History) { tags.addHistory(tagged[i].ID, past) })
	tags.finish()
	return tags.totals, cmp.Or(err, tags.err)
}

// tagTotals adds up links by tag. It is given every link before the first history.
type tagTotals struct {
	totals []TagTotal
	err    error

	places  map[string]int // in totals, by tag
	members []taggedLink
	sorted  bool
}

// taggedLink holds no pointer, since there can be millions.
type taggedLink struct {
	id    uint64
	place int
}

func (t *tagTotals) addLink(l *link.Link) {
	for _, tag := range l.Tags {
		place, known := t.places[tag]
		if !known && len(t.totals) == MaxTags || len(t.members) == maxMembers {
			t.err = ErrTooManyTags
			return
		}
		if !known {
			if t.places == nil {
				t.places = map[string]int{}
			}
			place, t.places[tag], t.totals = len(t.totals), len(t.totals), append(t.totals, TagTotal{Tag: tag})
		}
		t.totals[place].Links++
		t.members = append(t.members, taggedLink{l.ID, place})
	}
}

func (t *tagTotals) addHistory(id uint64, past *clicks.History) {
	if !t.sorted {
		slices.SortFunc(t.members, func(a, b taggedLink) int { return cmp.Compare(a.id, b.id) })
		t.sorted = true
	}
	i, found := slices.BinarySearchFunc(t.members, id, func(m taggedLink, id uint64) int { return cmp.Compare(m.id, id) })
	if !found {
		return
	}
	for count := countOf(past); i < len(t.members) && t.members[i].id == id; i++ {
		total := &t.totals[t.members[i].place]
		total.Clicks, total.Bots = total.Clicks+count.Clicks, total.Bots+count.Bots
	}
}

func (t *tagTotals) finish() {
	slices.SortFunc(t.totals, func(a, b TagTotal) int { return cmp.Compare(a.Tag, b.Tag) })
	t.places, t.members = nil, nil
}
