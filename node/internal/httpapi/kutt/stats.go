package kutt

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// Kutt counts these, and any other as other.
var (
	browsers = []string{"chrome", "edge", "firefox", "ie", "opera", "safari", "other"}
	systems  = []string{"android", "ios", "linux", "macos", "windows", "other"}
)

type statistics struct {
	view
	LastDay   period `json:"lastDay"`
	LastWeek  period `json:"lastWeek"`
	LastMonth period `json:"lastMonth"`
	LastYear  period `json:"lastYear"`
	AllTime   period `json:"allTime"` // Kutt 2 has it in place of LastYear
	AsOf      string `json:"updatedAt"`
}

type period struct {
	Views []uint64  `json:"views"` // oldest first
	Total uint64    `json:"total"`
	Stats breakdown `json:"stats"`
}

type breakdown struct {
	Browser  []count `json:"browser"`
	OS       []count `json:"os"`
	Country  []count `json:"country"`
	Referrer []count `json:"referrer"`
}

type count struct {
	Name  string `json:"name"`
	Value uint64 `json:"value"`
}

func (s *Services) stats(r *route.Request) error {
	l, err := s.find(r, auth.ReadLink)
	if err != nil {
		return err
	}
	now := s.Counter.Now().UTC()
	end := now.Truncate(clicks.Resolution).Add(clicks.Resolution)
	hoursAgo := func(n int) time.Time { return end.Add(-time.Duration(n) * time.Hour) }
	daysAgo := func(n int) time.Time { return end.AddDate(0, 0, -n) }
	monthsAgo := func(n int) time.Time {
		// AddDate takes 31 April for 1 May.
		at := end.AddDate(0, -n, 0)
		if at.Day() != end.Day() {
			at = at.AddDate(0, 0, -at.Day())
		}
		return at
	}
	answer := statistics{AsOf: formatTime(now)}
	for _, wanted := range []struct {
		into  *period
		steps int
		ago   func(steps int) time.Time
	}{
		{&answer.LastDay, 24, hoursAgo}, {&answer.LastWeek, 7, daysAgo}, {&answer.LastMonth, 30, daysAgo},
		{&answer.LastYear, 12, monthsAgo}, {&answer.AllTime, 18, monthsAgo},
	} {
		summary, err := s.Reports.Sum(r.Context(), []link.Link{l}, report.Question{Range: clicks.Range{From: wanted.ago(wanted.steps), To: end}})
		if err != nil {
			return err
		}
		*wanted.into = periodOf(summary, wanted.steps, wanted.ago)
		answer.view = s.view(r, report.Counted{Link: l, Clicks: summary.AllClicks})
	}
	return r.JSON(http.StatusOK, answer)
}

func periodOf(summary *report.Summary, steps int, ago func(steps int) time.Time) period {
	p := period{Views: make([]uint64, steps)}
	for i := range p.Views {
		p.Views[i], _ = summary.Visits(ago(steps-i), ago(steps-i-1))
		p.Total += p.Views[i]
	}
	lists := client.Stats{Clicks: p.Total}
	summary.SetLists(&lists)
	p.Stats = breakdown{among(browsers, lists.Browsers), among(systems, lists.Systems), renamed(lists.Countries), renamed(lists.Referrers)}
	return p
}

// among adds rows up under Kutt's names, of which the last takes the rest.
func among(names []string, rows []client.StatsRow) []count {
	counts := make([]count, len(names))
	for i, name := range names {
		counts[i].Name = name
	}
	for _, row := range rows {
		at := slices.Index(names, strings.ToLower(row.Name))
		if at < 0 {
			at = len(names) - 1
		}
		counts[at].Value += row.Clicks
	}
	slices.SortStableFunc(counts, func(a, b count) int { return cmp.Compare(b.Value, a.Value) })
	return counts
}

// renamed spells rows as Kutt does: de, and direct for (direct).
func renamed(rows []client.StatsRow) []count {
	counts := make([]count, len(rows))
	for i, row := range rows {
		counts[i] = count{strings.ToLower(strings.Trim(row.Name, "()")), row.Clicks}
	}
	return counts
}
