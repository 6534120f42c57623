package v1

import (
	"strings"
	"time"
	_ "time/tzdata" // the container image and Windows have no zone files

	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// query is what a caller asked for. What was left out is zero.
type query struct {
	zone     *time.Location
	from, to time.Time // widened to whole quarter hours
	interval interval
	filter   report.Filter
}

func (q query) within() clicks.Range { return clicks.Range{From: q.from, To: q.to} }

func parseQuery(parameter func(name string) string) (asked query, err error) {
	if asked.filter, err = report.ParseFilter(parameter); err != nil {
		return asked, err
	}
	if asked.zone, err = parseZone(parameter("tz")); err != nil {
		return asked, err
	}
	if asked.from, err = parseBound("from", parameter("from"), asked.zone, 0); err != nil {
		return asked, err
	}
	if asked.to, err = parseBound("to", parameter("to"), asked.zone, 1); err != nil {
		return asked, err
	}
	if !asked.to.IsZero() && !asked.from.Before(asked.to) {
		return asked, refusal.BadInput("from must be before to")
	}
	asked.from, asked.to = asked.from.Truncate(clicks.Resolution), roundUp(asked.to)
	switch asked.interval = interval(strings.ToLower(strings.TrimSpace(parameter("interval")))); asked.interval {
	case "", hour, day, week, month:
		return asked, nil
	}
	return asked, refusal.BadInput("interval is %.40q; use hour, day, week or month", asked.interval)
}

// parseBound takes a bare date as the start of the day that is laterDays after it.
func parseBound(name, text string, zone *time.Location, laterDays int) (time.Time, error) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	moment, bareDate, err := input.TimeIn(text, zone)
	if err != nil {
		return time.Time{}, refusal.BadInput("%s: %v", name, err)
	}
	if !bareDate {
		return moment, nil
	}
	// The date is read from noon, since a change of clocks can put its midnight on the day before.
	year, month, date := moment.Add(12 * time.Hour).In(zone).Date()
	return startOfDay(year, month, date+laterDays, zone), nil
}

func parseZone(given string) (*time.Location, error) {
	offset := strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(given), "UTC"), "GMT")
	if offset == "" || offset == "Z" {
		return time.UTC, nil
	}
	if zone, ok := input.Offset(offset); ok {
		return quarterHourZone(zone)
	}
	zone, err := time.LoadLocation(strings.ReplaceAll(strings.TrimSpace(given), " ", "_"))
	if err != nil || zone == time.Local { // "Local" would differ from node to node
		return nil, refusal.BadInput("tz is %.40q; use a name such as Asia/Kolkata, with its capitals, or an offset such as +05:30", given)
	}
	return zone, nil
}

func quarterHourZone(zone *time.Location) (*time.Location, error) {
	_, seconds := time.Time{}.In(zone).Zone()
	if time.Duration(seconds)*time.Second%clicks.Resolution != 0 {
		return nil, refusal.BadInput("tz is %s; use an offset of whole quarter hours", zone)
	}
	return zone, nil
}

func roundUp(moment time.Time) time.Time {
	return moment.Add(clicks.Resolution - 1).Truncate(clicks.Resolution)
}
