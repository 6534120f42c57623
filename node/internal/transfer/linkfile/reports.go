package linkfile

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/slugring/slugring/node/client"
)

// WriteTable writes any rows as CSV that is safe to open in a spreadsheet. It changes the rows.
func WriteTable(out io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i := range row {
			row[i] = guard(row[i])
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func countCell(n uint64) string { return strconv.FormatUint(n, 10) }

// StatsTable returns statistics as one table. Its first column says which part a row is of, for a spreadsheet to filter by.
func StatsTable(stats client.Stats, mostClicked []client.TopLink) [][]string {
	rows := [][]string{
		{"list", "name", "clicks", "bots", "visitors"},
		{"total", stats.From.Format(time.RFC3339) + "/" + stats.To.Format(time.RFC3339), countCell(stats.Clicks), countCell(stats.Bots), ""},
	}
	if stats.Visitors != nil {
		rows[1][4] = countCell(*stats.Visitors)
	}
	layout := time.DateOnly
	if stats.Interval == "hour" {
		layout = time.RFC3339
	}
	for _, point := range stats.Series {
		rows = append(rows, []string{stats.Interval, point.Start.Format(layout), countCell(point.Clicks), countCell(point.Bots), ""})
	}
	for _, link := range mostClicked {
		rows = append(rows, []string{"link", link.ShortURL, countCell(link.Clicks), "", ""})
	}
	for _, list := range stats.Lists() {
		for _, row := range list.Rows {
			rows = append(rows, []string{list.Name, row.Name, countCell(row.Clicks), "", ""})
		}
	}
	return rows
}

// VisitsTable returns a header and a row for each visit.
func VisitsTable(visits []client.Visit) [][]string {
	rows := [][]string{{
		"time", "domain", "slug", "bot", "detailed", "referrer", "source", "medium", "campaign", "country", "browser", "system", "device", "destination",
	}}
	for _, v := range visits {
		rows = append(rows, []string{
			v.Time.Format(time.RFC3339), v.Domain, v.Slug, strconv.FormatBool(v.Bot), strconv.FormatBool(v.Detailed),
			v.Referrer, v.Source, v.Medium, v.Campaign, v.Country, v.Browser, v.System, v.Device, v.Destination,
		})
	}
	return rows
}

// UnknownSlugsTable returns a header and a row for each slug.
func UnknownSlugsTable(unknown client.UnknownSlugs) [][]string {
	rows := [][]string{{"domain", "slug", "visits"}}
	for _, slug := range unknown.Slugs {
		rows = append(rows, []string{slug.Domain, slug.Slug, countCell(slug.Visits)})
	}
	return rows
}
