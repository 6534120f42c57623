package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// What fits on a screen. --json has the rest.
const (
	shownPoints = 31
	shownRows   = 10
	barWidth    = 40
)

// DateRange is the flags that choose a report's dates.
type DateRange struct {
	From string `env:"-" placeholder:"TIME" help:"A date or a time (default: from the start)."`
	To   string `env:"-" placeholder:"TIME" help:"The last date to include, or a time (default: now)."`
	TZ   string `name:"tz" placeholder:"ZONE" help:"A name such as Asia/Kolkata, or an offset such as +05:30 (default: UTC)."`
}

func (d DateRange) query() client.StatsQuery {
	return client.StatsQuery{From: d.From, To: d.To, TimeZone: d.TZ}
}

// ClickFilter is the flags that choose clicks by their dates and traits.
type ClickFilter struct {
	DateRange
	Where []string `env:"-" sep:"none" placeholder:"LIST=VALUE" help:"Only clicks with this referrer, source, medium, campaign, country, browser, system, device or destination."`
}

func (f ClickFilter) query() (client.StatsQuery, error) {
	query := f.DateRange.query()
	query.Filter = map[string]string{}
	var names []string
	for _, list := range (client.Stats{}).Lists() {
		names = append(names, list.Name)
	}
	for _, condition := range f.Where {
		name, value, _ := strings.Cut(condition, "=")
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case !slices.Contains(names, name) || strings.TrimSpace(value) == "":
			return query, fmt.Errorf("--where is %q; use LIST=VALUE, where LIST is one of %s", condition, strings.Join(names, ", "))
		case query.Filter[name] != "":
			return query, fmt.Errorf("--where names %s twice, and a click has only one", name)
		}
		query.Filter[name] = value
	}
	return query, nil
}

// Spreadsheet is the flag of commands that can print a table for one.
type Spreadsheet struct {
	CSV bool `env:"-" help:"Print CSV, for spreadsheets."`
}

type statsCommand struct {
	Slug   slugArgument `arg:"" optional:"" help:"A slug or a short link. With none, many links are added up."`
	Team   string       `env:"-" placeholder:"NAME" help:"Add up this team's links."`
	Tag    []string     `env:"-" placeholder:"TAG" help:"Add up the links with all these tags."`
	Domain string       `env:"-" placeholder:"HOST" help:"The link's domain, or the one whose links to add up."`
	Limit  int          `env:"-" default:"10" help:"How many of the most clicked links to show, up to 100."`
	ClickFilter
	Interval string `placeholder:"STEP" help:"hour, day, week or month (default: day)."`
	Spreadsheet
	Connection
}

func (*statsCommand) Help() string {
	return `Examples:

    slugring stats sale --token $TOKEN
    slugring stats sale --from 2030-03-01 --to 2030-03-31 --tz Europe/Berlin
    slugring stats sale --from 2030-03-01 --interval hour --json
    slugring stats --tag spring --where country=DE --csv`
}

func (s *statsCommand) Run(c *console) error {
	if err := s.checkTeamFilter(c.ctx, s.Team); err != nil {
		return err
	}
	query, err := s.query()
	if err != nil {
		return err
	}
	if query.Interval = s.Interval; s.Slug == "" {
		return s.runOverview(c, query)
	}
	if s.Team != "" || len(s.Tag) > 0 {
		return errors.New("give a slug for one link, or --team and --tag for many, but not both")
	}
	domain, slug := s.Slug.resolve(c.ctx, s.client(), s.Domain)
	stats, err := s.client().OnDomain(domain).Stats(c.ctx, slug, query)
	switch {
	case err != nil:
		return err
	case s.CSV:
		return linkfile.WriteTable(c.stdout, linkfile.StatsTable(stats, nil))
	case s.JSON:
		return c.printJSON(stats)
	}
	return c.printStats(stats.Slug, stats, nil)
}

func (s *statsCommand) runOverview(c *console, query client.StatsQuery) error {
	overview, err := s.client().Overview(c.ctx, client.OverviewQuery{StatsQuery: query, Team: s.Team, Tags: s.Tag, Domain: s.Domain, Limit: s.Limit})
	switch {
	case err != nil:
		return err
	case s.CSV:
		return linkfile.WriteTable(c.stdout, linkfile.StatsTable(overview.Stats, overview.Links))
	case s.JSON:
		return c.printJSON(overview)
	case !overview.AsOf.IsZero():
		defer fmt.Fprintf(c.stderr, "\nSo many links are added up in the background, and last were at %s.\n", overview.AsOf.Format(time.RFC3339))
	}
	return c.printStats(grouped(uint64(overview.LinkCount))+" "+english.PluralWord(overview.LinkCount, "link", ""), overview.Stats, overview.Links)
}

const minuteLayout = "2006-01-02 15:04"

func (c *console) printStats(subject string, stats client.Stats, mostClicked []client.TopLink) error {
	fmt.Fprintf(c.stdout, "%s, from %s to %s (%s)\n", subject, stats.From.Format(minuteLayout), stats.To.Format(minuteLayout), stats.TimeZone)
	totals := [][]string{{"Clicks", grouped(stats.Clicks)}}
	if stats.Visitors != nil {
		totals = append(totals, []string{"Visitors", grouped(*stats.Visitors)}, []string{"Bots", grouped(stats.Bots)})
	}
	if stats.Previous != nil {
		totals = append(totals, []string{"Clicks in the period before", grouped(stats.Previous.Clicks)})
	}
	if stats.UnfilteredClicks > 0 {
		totals = append(totals, []string{"Clicks that cannot be filtered", grouped(stats.UnfilteredClicks)})
	}
	if stats.TotalClicks != stats.Clicks {
		totals = append(totals, []string{"All-time clicks", grouped(stats.TotalClicks)})
	}
	if stats.ImportedClicks > 0 {
		totals = append(totals, []string{"Imported, with no date", grouped(stats.ImportedClicks)})
	}
	if err := c.printTable(totals); err != nil {
		return err
	}
	tables := [][][]string{seriesTable(stats), topTable(mostClicked)}
	for _, list := range stats.Lists() {
		tables = append(tables, listTable(strings.ToUpper(list.Name), list.Rows))
	}
	for _, table := range tables {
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
