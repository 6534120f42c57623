// Package visitlog reduces another service's log of single visits to groups that fit an import, in bounded memory.
package visitlog

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/slugring/slugring/node/client"
)

// Plausible reports whether a visit can have had a time. A log in local time may be up to a day ahead.
func Plausible(at, now time.Time) bool {
	return at.Year() >= 2000 && at.Before(now.Add(24*time.Hour))
}

// Grain is how much a Log keeps of a visit. Each keeps less than the one before.
type Grain int

// The grains. With the last, a link's visits since the year 2000 fit client.MaxVisitGroups.
const (
	ByQuarterHour Grain = iota
	ByDay
	WithoutReferrers // nor UTM tags
	DaysOnly
)

// Loss says what a grain has given up, or nothing.
func (g Grain) Loss() string {
	return [...]string{
		"", "their days but not their hours", "their days, agents and countries but not their hours, referrers or UTM tags", "only their days",
	}[g]
}

type group struct {
	seconds int64
	traits  unique.Handle[client.VisitTraits]
}

// Log is one link's visits. The zero value is empty.
type Log struct {
	grain  Grain
	counts map[group]uint64
}

// Add counts visits that are alike. It drops those whose time is not Plausible, which then count as undated.
func (l *Log) Add(at time.Time, traits client.VisitTraits, count uint64) {
	if count == 0 || !Plausible(at, time.Now()) {
		return
	}
	if l.counts == nil {
		l.counts = map[group]uint64{}
	}
	l.counts[l.grain.reduce(at, traits)] += count
	for len(l.counts) > client.MaxVisitGroups && l.grain < DaysOnly {
		l.Coarsen(l.grain + 1)
	}
}

func (g Grain) reduce(at time.Time, traits client.VisitTraits) group {
	step := 15 * time.Minute
	if g >= ByDay {
		step = 24 * time.Hour
	}
	switch {
	case traits.Bot || g == DaysOnly:
		traits = client.VisitTraits{Bot: traits.Bot}
	case g == WithoutReferrers:
		traits.Detailed, traits.Referrer, traits.Source, traits.Medium, traits.Campaign = false, "", "", "", ""
	}
	return group{at.Truncate(step).Unix(), unique.Make(traits)}
}

// Coarsen goes on to a grain, unless the log has passed it. No visit is lost.
func (l *Log) Coarsen(to Grain) {
	if to <= l.grain {
		return
	}
	finer := l.counts
	l.grain, l.counts = to, map[group]uint64{}
	for g, count := range finer {
		l.counts[to.reduce(time.Unix(g.seconds, 0), g.traits.Value())] += count
	}
}

// DropBefore forgets the visits before a time.
func (l *Log) DropBefore(first time.Time) {
	for g := range l.counts {
		if g.seconds < first.Unix() {
			delete(l.counts, g)
		}
	}
}

// Grain returns how much the log keeps.
func (l *Log) Grain() Grain { return l.grain }

// Size counts the groups.
func (l *Log) Size() int { return len(l.counts) }

// Visits counts the visits, with bots.
func (l *Log) Visits() (visits uint64) {
	for _, count := range l.counts {
		visits += count
	}
	return visits
}

// Groups returns the visits in order of time.
func (l *Log) Groups() []client.VisitGroup {
	groups := make([]client.VisitGroup, 0, len(l.counts))
	for g, count := range l.counts {
		groups = append(groups, client.VisitGroup{Time: time.Unix(g.seconds, 0).UTC(), Count: count, VisitTraits: g.traits.Value()})
	}
	slices.SortFunc(groups, func(a, b client.VisitGroup) int { return cmp.Compare(a.Time.Unix(), b.Time.Unix()) })
	return groups
}
