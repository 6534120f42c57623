package clicks

import (
	"cmp"
	"slices"
)

const shortlistLinks = 2 * slotLinks

// shortlist picks the busiest links of one drain, so that the long tail costs
// trends no more than a comparison each.
type shortlist struct {
	keep  int // at least, and half of how many at most
	links []listed
	floor uint64 // no link that was left off had more visits
}

type listed struct {
	id   uint64
	slug string
	sum
}

func (s *shortlist) add(rows []row) {
	for same := range runs(rows, sameLink) {
		var total sum
		for i := range same {
			_, visits, _ := same[i].parts()
			total = total.plus(visits)
		}
		if total.visits() <= s.floor {
			continue
		}
		slug, _, _ := same[0].parts()
		if s.links = append(s.links, listed{same[0].link, string(slug), total}); len(s.links) == 2*s.keep {
			slices.SortFunc(s.links, func(a, b listed) int { return cmp.Compare(b.visits(), a.visits()) })
			s.links, s.floor = s.links[:s.keep], s.links[s.keep].visits()
		}
	}
}

// clicked returns the links that people visited most.
func (s *shortlist) clicked() (links []Ranked) {
	for _, link := range s.links {
		if link.clicks > 0 {
			links = append(links, Ranked{link.id, link.slug, link.clicks})
		}
	}
	if len(links) > 2*shortlistLinks {
		slices.SortFunc(links, ByCount)
		return links[:2*shortlistLinks]
	}
	return links
}
