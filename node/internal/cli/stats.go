package cli

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/client"
)

// What fits on a screen. --json has the rest.
const (
	shownPoints = 31
	shownRows   = 10
	barWidth    = 40
)

type statsCommand struct {
	Slug     slugArgument `arg:"" help:"A slug or a short link."`
	From     string       `env:"-" placeholder:"TIME" help:"A date or a time (default: the link's creation)."`
	To       string       `env:"-" placeholder:"TIME" help:"The last date to include, or a time (default: now)."`
	TZ       string       `name:"tz" placeholder:"ZONE" help:"A name such as Asia/Kolkata, or an offset such as +05:30 (default: UTC)."`
	Interval string       `placeholder:"STEP" help:"hour, day, week or month (default: day)."`
	Connection
}

func (*statsCommand) Help() string {
	return `Examples:

    slugring stats sale --token $TOKEN
    slugring stats sale --from 2030-03-01 --to 2030-03-31 --tz Europe/Berlin
    slugring stats sale --from 2030-03-01 --interval hour --json`
}

func (s *statsCommand) Run(c *console) error {
	stats, err := s.client().Stats(c.ctx, string(s.Slug), client.StatsQuery{From: s.From, To: s.To, TimeZone: s.TZ, Interval: s.Interval})
	if err != nil {
		return err
	}
	if s.JSON {
		return c.printJSON(stats)
	}
	return c.printStats(stats)
}

func (c *console) printStats(stats client.Stats) error {
	const minute = "2006-01-02 15:04"
	fmt.Fprintf(c.stdout, "%s, from %s to %s (%s)\n", stats.Slug, stats.From.Format(minute), stats.To.Format(minute), stats.TimeZone)
	totals := [][]string{{"Clicks", grouped(stats.Clicks)}, {"Bots", grouped(stats.Bots)}}
	if stats.TotalClicks != stats.Clicks {
		totals = append(totals, []string{"All-time clicks", grouped(stats.TotalClicks)})
	}
	if stats.ImportedClicks > 0 {
		totals = append(totals, []string{"Imported, with no date", grouped(stats.ImportedClicks)})
	}
	if err := c.printTable(totals); err != nil {
		return err
	}
	for _, table := range [][][]string{
		seriesTable(stats), listTable("REFERRER", stats.Referrers), listTable("SOURCE", stats.Sources), listTable("COUNTRY", stats.Countries),
		listTable("BROWSER", stats.Browsers), listTable("SYSTEM", stats.Systems), listTable("DEVICE", stats.Devices),
	} {
		if len(table) == 1 {
			continue
		}
		fmt.Fprintln(c.stdout)
		if err := c.printTable(table); err != nil {
			return err
		}
	}
	if len(stats.Series) > shownPoints {
		fmt.Fprintf(c.stderr, "\nThe last %d of %d %ss are shown. Use a longer --interval, or --json for all.\n", shownPoints, len(stats.Series), stats.Interval)
	}
	if stats.Estimated {
		fmt.Fprintln(c.stderr, "\nThe lists are estimates: for clicks this old they are kept by longer periods than this range.")
	}
	return nil
}

func seriesTable(stats client.Stats) [][]string {
	layout := time.DateOnly
	if stats.Interval == "hour" {
		layout += " 15:04"
	}
	points := stats.Series[max(0, len(stats.Series)-shownPoints):]
	highest := uint64(1)
	for _, point := range points {
		highest = max(highest, point.Clicks)
	}
	table := [][]string{{strings.ToUpper(stats.Interval), "BOTS", "CLICKS", ""}}
	for _, point := range points {
		bar := strings.Repeat("█", int(math.Ceil(barWidth*float64(point.Clicks)/float64(highest))))
		table = append(table, []string{point.Start.Format(layout), grouped(point.Bots), grouped(point.Clicks), bar})
	}
	return table
}

func listTable(heading string, rows []client.StatsRow) [][]string {
	table := [][]string{{heading, "CLICKS"}}
	shown := min(len(rows), shownRows)
	for _, row := range rows[:shown] {
		table = append(table, []string{row.Name, grouped(row.Clicks)})
	}
	var rest uint64
	for _, row := range rows[shown:] {
		rest += row.Clicks
	}
	if rest > 0 {
		table = append(table, []string{fmt.Sprintf("(%d more)", len(rows)-shown), grouped(rest)})
	}
	return table
}

func grouped(count uint64) string { return humanize.Comma(int64(count)) }
