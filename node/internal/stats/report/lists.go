// Package report answers questions about the clicks of one link or of many: totals, lists, single
// visits, and which are the most clicked. It joins package clicks, which knows only IDs, with package links.
package report

import (
	"cmp"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// list is one way to break clicks down.
type list struct {
	parameter string // that filters by it
	dimension visitor.Dimension
	// name returns what a value is shown as. It is nil for a destination, which only its link can name.
	name func(value []byte) string
	// absent is what a click with no such trait is shown as. If it is empty, the list leaves those out.
	absent string
	rows   func(*client.Stats) *[]client.StatsRow
	field  func(*client.Visit) *string
}

var lists = []list{
	{"referrer", visitor.Referrer, text, client.NameDirect,
		func(s *client.Stats) *[]client.StatsRow { return &s.Referrers }, func(v *client.Visit) *string { return &v.Referrer }},
	{"source", visitor.Source, text, "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Sources }, func(v *client.Visit) *string { return &v.Source }},
	{"medium", visitor.Medium, text, "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Mediums }, func(v *client.Visit) *string { return &v.Medium }},
	{"campaign", visitor.Campaign, text, "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Campaigns }, func(v *client.Visit) *string { return &v.Campaign }},
	{"country", visitor.Country, text, "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Countries }, func(v *client.Visit) *string { return &v.Country }},
	{"browser", visitor.Agent, agentPart(0), "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Browsers }, func(v *client.Visit) *string { return &v.Browser }},
	{"system", visitor.Agent, agentPart(1), "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Systems }, func(v *client.Visit) *string { return &v.System }},
	{"device", visitor.Agent, agentPart(2), "",
		func(s *client.Stats) *[]client.StatsRow { return &s.Devices }, func(v *client.Visit) *string { return &v.Device }},
	{"destination", visitor.Destination, nil, client.NameUnknown,
		func(s *client.Stats) *[]client.StatsRow { return &s.Destinations }, func(v *client.Visit) *string { return &v.Destination }},
}

func text(value []byte) string { return string(value) }

func agentPart(part int) func([]byte) string {
	return func(value []byte) string {
		browser, system, device := visitor.AgentNames(value)
		return cmp.Or([...]string{browser, system, device}[part], client.NameUnknown)
	}
}

func (l *list) nameOf(trait visitor.Trait, known destinations) string {
	switch value := trait.Value(); {
	case len(value) == 0:
		return client.NameOther
	case l.name == nil:
		return cmp.Or(known.url(value), client.NameOther)
	default:
		return l.name(value)
	}
}

// SetLists fills in the lists of stats. Its Clicks must be those of the summary's range.
func (s *Summary) SetLists(stats *client.Stats) {
	for i := range lists {
		*lists[i].rows(stats) = lists[i].add(s.shares, stats.Clicks, s.destinations)
	}
}

func (l *list) add(shares []clicks.Share, all uint64, known destinations) []client.StatsRow {
	byName, without := map[string]uint64{}, all
	for _, share := range shares {
		if share.Trait.Dimension() == l.dimension {
			byName[l.nameOf(share.Trait, known)] += share.Clicks
			without -= min(without, share.Clicks) // an estimate may overshoot
		}
	}
	if l.absent != "" && without > 0 {
		byName[l.absent] += without
	}
	rows := make([]client.StatsRow, 0, len(byName))
	for name, count := range byName {
		rows = append(rows, client.StatsRow{Name: name, Clicks: count})
	}
	slices.SortFunc(rows, func(a, b client.StatsRow) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name))
	})
	return rows
}
