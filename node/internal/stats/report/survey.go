package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// survey is the clicks of a selection that is too large to read for each request. It never changes once it is finished.
type survey struct {
	selection links.Selection
	asOf      time.Time
	links     int
	oldest    time.Time
	rollup    *clicks.Rollup
	leaders   *clicks.Leaders // until it is finished
	ranking   ranking
	tags      tagTotals
}

func newSurvey(selection links.Selection, filter Filter, now time.Time) *survey {
	return &survey{selection: selection, asOf: now, rollup: clicks.NewRollup(now, filter.passes()), leaders: &clicks.Leaders{Keep: maxRanked}}
}

func (s *survey) addLink(l *link.Link) {
	s.links, s.oldest = s.links+1, earliest(s.oldest, l.CreatedAt)
	s.tags.addLink(l)
}

func (s *survey) addHistory(id uint64, name string, past *clicks.History) {
	s.leaders.Add(clicks.Ranked{Link: id, Slug: name, Count: s.rollup.Add(id, name, past)})
	s.tags.addHistory(id, past)
}

func (s *survey) finish() error {
	s.ranking, s.leaders = newRanking(s.leaders), nil
	s.tags.finish()
	return s.rollup.Finish()
}

// take fills surveys. Those that the index can list are read link by link, and all others share one walk of the cluster.
func (s *Service) take(ctx context.Context, surveys []*survey) error {
	var large []*survey
	for _, survey := range surveys {
		var found []link.Link
		var all bool
		var err error
		if !s.surveys.isOver(s.limits.Summed, survey.selection) {
			found, all, err = s.gather(ctx, survey.selection.Caller, survey.selection.Query, s.limits.Summed)
		}
		if all {
			for i := range found {
				survey.addLink(&found[i])
			}
			err = clicks.ReadEach(ctx, s.store, idsOf(found), func(i int, past *clicks.History) {
				survey.addHistory(found[i].ID, compactName(&found[i]), past)
			})
		} else {
			large = append(large, survey)
		}
		if err != nil {
			return err
		}
	}
	if len(large) > 0 {
		if err := walk(ctx, s.store, large); err != nil {
			return err
		}
	}
	for _, survey := range surveys {
		if err := survey.finish(); err != nil {
			return err
		}
	}
	return nil
}

// member is a link that some surveys of a walk include. It holds no pointer, since there can be millions.
type member struct {
	id         uint64
	nameStart  uint32
	nameLength uint16
	surveys    uint16 // a bit for each
}

// maxMembers bounds a walk's memory, at some 30 bytes for each link.
const maxMembers = 20_000_000

func walk(ctx context.Context, store *kv.Store, surveys []*survey) error {
	var members []member
	var names strings.Builder
	var sorted bool
	var current member
	walker := clicks.Walker{
		Entry: func(entry kv.Entry) error {
			name, isLink := link.NameOf(entry.Key)
			if !isLink {
				return nil
			}
			l, err := link.Decode(name, entry.Value)
			if err != nil {
				return nil //nolint:nilerr // an alias, or a record that no list shows either
			}
			next := member{id: l.ID, nameStart: uint32(names.Len())}
			for i, survey := range surveys {
				if survey.selection.Has(l) {
					survey.addLink(&l)
					next.surveys |= 1 << i
				}
			}
			if next.surveys != 0 {
				written, _ := names.WriteString(compactName(&l))
				next.nameLength = uint16(written)
				members = append(members, next)
			}
			if len(members) > maxMembers || names.Len() > 1<<30 {
				return errTooManyLinks
			}
			return nil
		},
		Wants: func(id uint64) bool {
			if !sorted {
				slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.id, b.id) })
				sorted = true
			}
			i, found := slices.BinarySearchFunc(members, id, func(m member, id uint64) int { return cmp.Compare(m.id, id) })
			if found {
				current = members[i]
			}
			return found
		},
		History: func(id uint64, past *clicks.History) {
			// A copy, or each link that is kept would keep the names of all.
			name := strings.Clone(names.String()[current.nameStart:][:current.nameLength])
			for i, survey := range surveys {
				if current.surveys&(1<<i) != 0 {
					survey.addHistory(id, name, past)
				}
			}
		},
	}
	return walker.Walk(ctx, store)
}
