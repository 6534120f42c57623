package link

import (
	"slices"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
)

// Micros is a time as a record has it: in Unix microseconds, with 0 for none.
type Micros int64

// MicrosOf converts a time.
func MicrosOf(t time.Time) Micros { return Micros(micros(t)) }

// Criteria is what a list asks of a link's fields. The zero value admits every live link.
type Criteria struct {
	Deleted bool // the trash
	OfTeam  bool // Team counts, and may be empty
	Team    string
	Owner   auth.Principal
	Domain  *string

	// A link must have all of Tags, one of AnyTags and none of WithoutTags, and lack one of WithoutAllTags.
	Tags, AnyTags, WithoutTags, WithoutAllTags []string
	CreatedFrom, CreatedTo, UnexpiredAt        Micros

	Limited   bool     // it must have a limit of visits
	ExceptIDs []uint64 // sorted
}

// Admit reports whether a link meets the criteria.
func (c *Criteria) Admit(l *Link) bool {
	return l.Deleted == c.Deleted && l.Trashed() == c.Deleted &&
		(!c.OfTeam || l.Team == c.Team) && (c.Owner == "" || l.Owner == c.Owner) && (c.Domain == nil || l.Domain == *c.Domain) &&
		(!c.Limited || l.MaxVisits > 0) && c.admitTimes(l) && c.admitTags(l) && !c.excepts(l)
}

func (c *Criteria) excepts(l *Link) bool {
	_, found := slices.BinarySearch(c.ExceptIDs, l.ID)
	return found
}

func (c *Criteria) admitTimes(l *Link) bool {
	return (c.CreatedFrom == 0 || MicrosOf(l.CreatedAt) >= c.CreatedFrom) && (c.CreatedTo == 0 || MicrosOf(l.CreatedAt) <= c.CreatedTo) &&
		(c.UnexpiredAt == 0 || !l.Expired(fromMicros(int64(c.UnexpiredAt))))
}

func (c *Criteria) admitTags(l *Link) bool {
	lacks := func(tag string) bool { return !l.HasTag(tag) }
	return !slices.ContainsFunc(c.Tags, lacks) && (len(c.AnyTags) == 0 || slices.ContainsFunc(c.AnyTags, l.HasTag)) &&
		!slices.ContainsFunc(c.WithoutTags, l.HasTag) && (len(c.WithoutAllTags) == 0 || slices.ContainsFunc(c.WithoutAllTags, lacks))
}
