package v1

import (
	"cmp"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

const (
	maxSeries = 2000
	// A range longer than this is shown by the month, unless the caller says otherwise.
	longestByDay = 1000 * 24 * time.Hour
)

func report(l link.Link, past *clicks.History, asked query, now time.Time) (client.Stats, error) {
	from, to := asked.span(l.CreatedAt, past, now)
	step := cmp.Or(asked.interval, day)
	if asked.interval == "" && to.Sub(from) > longestByDay {
		step = month
	}
	points, err := series(past, from, to, step)
	if err != nil {
		return client.Stats{}, err
	}
	stats := client.Stats{
		Slug: l.Slug, From: from, To: to, TimeZone: asked.zone.String(), Interval: string(step), Series: points,
		TotalClicks: past.AllClicks(), ImportedClicks: past.ImportedClicks(),
	}
	stats.Clicks, stats.Bots = past.Visits(from, to)
	addLists(&stats, past)
	if asked.from.IsZero() && asked.to.IsZero() {
		stats.Clicks = stats.TotalClicks
	}
	return stats, nil
}

// span fills in the ends that were left out with those of the link's life,
// which takes in any visit that a node with a wrong clock dated outside it.
func (q query) span(created time.Time, past *clicks.History, now time.Time) (from, to time.Time) {
	starts, ends := []time.Time{created.Truncate(clicks.Resolution)}, []time.Time{roundUp(now), q.from.Add(clicks.Resolution)}
	if first, last, visited := past.Span(); visited {
		starts, ends = append(starts, first), append(ends, last)
	}
	if to = q.to; to.IsZero() {
		to = slices.MaxFunc(ends, time.Time.Compare)
	}
	if from = q.from; from.IsZero() {
		from = slices.MinFunc(append(starts, to.Add(-clicks.Resolution)), time.Time.Compare)
	}
	return from.In(q.zone), to.In(q.zone)
}

// series has a point for each interval that the range touches. The first and
// the last count only what lies within the range.
func series(past *clicks.History, from, to time.Time, step interval) (points []client.StatsPoint, err error) {
	if to.Year() > 9999 {
		return nil, refusal.BadInput("the range ends after the year 9999")
	}
	for at := from; at.Before(to); {
		if len(points) == maxSeries {
			return nil, refusal.BadInput("the range has more than %d %ss; narrow it with from and to, or use a longer interval", maxSeries, step)
		}
		start, end := step.around(at)
		if end.After(to) {
			end = to
		}
		point := client.StatsPoint{Start: start}
		point.Clicks, point.Bots = past.Visits(at, end)
		points, at = append(points, point), end
	}
	return points, nil
}

// list adds up clicks by name.
type list map[string]uint64

func addLists(stats *client.Stats, past *clicks.History) {
	var shares []clicks.Share
	shares, stats.Estimated = past.Traits(stats.From, stats.To)
	browsers, systems, devices := list{}, list{}, list{}
	texts := map[visitor.Dimension]list{visitor.Referrer: {}, visitor.Source: {}, visitor.Country: {}}
	direct := stats.Clicks
	for _, share := range shares {
		dimension, value := share.Trait.Dimension(), share.Trait.Value()
		if dimension == visitor.Referrer {
			direct -= min(direct, share.Clicks) // an estimate may overshoot
		}
		if dimension != visitor.Agent {
			texts[dimension][cmp.Or(string(value), client.NameOther)] += share.Clicks
			continue
		}
		unnamed := client.NameUnknown
		if len(value) == 0 {
			unnamed = client.NameOther
		}
		browser, system, device := visitor.AgentNames(value)
		browsers[cmp.Or(browser, unnamed)] += share.Clicks
		systems[cmp.Or(system, unnamed)] += share.Clicks
		devices[cmp.Or(device, unnamed)] += share.Clicks
	}
	if direct > 0 {
		texts[visitor.Referrer][client.NameDirect] += direct
	}
	stats.Browsers, stats.Systems, stats.Devices = browsers.rows(), systems.rows(), devices.rows()
	stats.Referrers, stats.Sources, stats.Countries = texts[visitor.Referrer].rows(), texts[visitor.Source].rows(), texts[visitor.Country].rows()
}

func (l list) rows() []client.StatsRow {
	rows := make([]client.StatsRow, 0, len(l))
	for name, count := range l {
		rows = append(rows, client.StatsRow{Name: name, Clicks: count})
	}
	slices.SortFunc(rows, func(a, b client.StatsRow) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name))
	})
	return rows
}
