package v1

import (
	"cmp"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const (
	maxSeries = 2000
	// A range longer than this is shown by the month, unless the caller says otherwise.
	longestByDay = 1000 * 24 * time.Hour
)

func statsOf(summary *report.Summary, asked query, now time.Time) (stats client.Stats, err error) {
	from, to := asked.span(cmp.Or(summary.Oldest, now), summary.Report, now)
	step := cmp.Or(asked.interval, day)
	if asked.interval == "" && to.Sub(from) > longestByDay {
		step = month
	}
	period, err := periodOf(summary.Report, from, to, step)
	if err != nil {
		return stats, err
	}
	stats = client.Stats{
		From: from, To: to, TimeZone: asked.zone.String(), Interval: string(step), Series: period.Series,
		Clicks: period.Clicks, Bots: period.Bots, TotalClicks: summary.AllClicks, ImportedClicks: summary.ImportedClicks,
		UnfilteredClicks: summary.Unfiltered, Estimated: summary.Estimated,
	}
	summary.SetLists(&stats)
	if !asked.from.IsZero() {
		// It is left out where it has one interval too many.
		if previous, err := periodOf(summary.Report, earlier(from, to.Sub(from)), earlier(to, to.Sub(from)), step); err == nil && previous.From.Year() > 0 {
			stats.Previous = &previous
		}
	}
	if !asked.filter.IsZero() {
		return stats, nil
	}
	if asked.from.IsZero() && asked.to.IsZero() {
		stats.Clicks = stats.TotalClicks
	}
	visitors, err := summary.Visitors()
	stats.Visitors = &visitors
	return stats, err
}

// earlier goes back by a range's length. A day or more is rounded up to whole days of
// the calendar, so that a range that ends at noon is compared with one that does too.
func earlier(moment time.Time, length time.Duration) time.Time {
	const shortestDay, fullDay = 23 * time.Hour, 24 * time.Hour
	if length < shortestDay {
		return moment.Add(-length)
	}
	return moment.AddDate(0, 0, -int((length-time.Hour-1)/fullDay+1))
}

func periodOf(past *clicks.Report, from, to time.Time, step interval) (period client.StatsPeriod, err error) {
	period.From, period.To = from, to
	period.Clicks, period.Bots = past.Visits(from, to)
	period.Series, err = series(past, from, to, step)
	return period, err
}

// span fills in the ends that were left out with those of the links' lives,
// which takes in any visit that a node with a wrong clock dated outside it.
func (q query) span(created time.Time, past *clicks.Report, now time.Time) (from, to time.Time) {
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
func series(past *clicks.Report, from, to time.Time, step interval) (points []client.StatsPoint, err error) {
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
