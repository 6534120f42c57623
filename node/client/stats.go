package client

import "time"

// Names in a list of Stats that are not a visitor's own values.
const (
	NameDirect  = "(direct)"
	NameUnknown = "(unknown)"
	NameOther   = "(other)"
)

// Stats is a link's visits from From up to, and not including, To.
type Stats struct {
	Slug     string    `json:"slug,omitempty"` // empty in an Overview
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	TimeZone string    `json:"tz"`
	Interval string    `json:"interval"`

	// Clicks includes ImportedClicks, which have no date, only when no range was asked for.
	Clicks         uint64 `json:"clicks"`
	Bots           uint64 `json:"bots"`
	TotalClicks    uint64 `json:"totalClicks"`
	ImportedClicks uint64 `json:"importedClicks"`
	// Visitors is an estimate of the different people among the clicks. It is null under a filter.
	Visitors *uint64 `json:"visitors"`
	// UnfilteredClicks is those that a filter left out only because their traits were kept apart.
	UnfilteredClicks uint64 `json:"unfilteredClicks,omitempty"`
	// Previous is the period of the same length before this one, if a start was asked for.
	Previous *StatsPeriod `json:"previous,omitempty"`

	Series       []StatsPoint `json:"series"`
	Referrers    []StatsRow   `json:"referrers"`
	Sources      []StatsRow   `json:"sources"`
	Browsers     []StatsRow   `json:"browsers"`
	Systems      []StatsRow   `json:"systems"`
	Devices      []StatsRow   `json:"devices"`
	Countries    []StatsRow   `json:"countries"`
	Campaigns    []StatsRow   `json:"campaigns"`
	Mediums      []StatsRow   `json:"mediums"`
	Destinations []StatsRow   `json:"destinations"`
	// Estimated means that the lists and the visitors, though not the series, come from a longer period.
	Estimated bool `json:"estimated"`
}

// StatsList is one of the lists of Stats.
type StatsList struct {
	Name string // in the singular, as the parameter that filters by it
	Rows []StatsRow
}

// Lists returns every list.
func (s Stats) Lists() []StatsList {
	return []StatsList{
		{"referrer", s.Referrers}, {"source", s.Sources}, {"medium", s.Mediums}, {"campaign", s.Campaigns}, {"country", s.Countries},
		{"browser", s.Browsers}, {"system", s.Systems}, {"device", s.Devices}, {"destination", s.Destinations},
	}
}

// StatsPeriod is the visits from From up to, and not including, To.
type StatsPeriod struct {
	From   time.Time    `json:"from"`
	To     time.Time    `json:"to"`
	Clicks uint64       `json:"clicks"`
	Bots   uint64       `json:"bots"`
	Series []StatsPoint `json:"series"`
}

// Overview is the statistics of many links together.
type Overview struct {
	Stats
	LinkCount int       `json:"linkCount"`
	Links     []TopLink `json:"links"` // the most clicked
	// AsOf is set if the links are too many to read for each request, and says when they last were.
	AsOf time.Time `json:"asOf,omitzero"`
}

// Visit is one redirect. Its texts are named as in the lists of Stats, and empty where it had none.
type Visit struct {
	Time   time.Time `json:"time"` // the start of its quarter hour
	Domain string    `json:"domain,omitempty"`
	Slug   string    `json:"slug"`
	Bot    bool      `json:"bot"`
	// Detailed is false for a bot, and for a click whose traits were kept only in the lists. Its texts are then all empty.
	Detailed    bool   `json:"detailed"`
	Referrer    string `json:"referrer,omitempty"`
	Source      string `json:"source,omitempty"`
	Medium      string `json:"medium,omitempty"`
	Campaign    string `json:"campaign,omitempty"`
	Country     string `json:"country,omitempty"`
	Browser     string `json:"browser,omitempty"`
	System      string `json:"system,omitempty"`
	Device      string `json:"device,omitempty"`
	Destination string `json:"destination,omitempty"`
}

// VisitPage is a page of visits, newest first. NextCursor is null at the end.
type VisitPage struct {
	Visits     []Visit `json:"visits"`
	NextCursor *string `json:"nextCursor"`
}

// UnknownSlugs is the visits that found no link.
type UnknownSlugs struct {
	Visits uint64        `json:"visits"` // by people
	Bots   uint64        `json:"bots"`
	Slugs  []UnknownSlug `json:"slugs"` // those that people asked for most
}

// UnknownSlug is a path that no link had.
type UnknownSlug struct {
	Domain string `json:"domain,omitempty"`
	Slug   string `json:"slug"`
	Visits uint64 `json:"visits"`
}

// StatsPoint is the visits of one interval.
type StatsPoint struct {
	Start  time.Time `json:"start"`
	Clicks uint64    `json:"clicks"`
	Bots   uint64    `json:"bots"`
}

// StatsRow is the clicks that had one value of a dimension.
type StatsRow struct {
	Name   string `json:"name"`
	Clicks uint64 `json:"clicks"`
}

// Top is the most clicked links of the last hour or day.
type Top struct {
	Window string    `json:"window"`
	Since  time.Time `json:"since"`
	Links  []TopLink `json:"links"`
	// Partial means that a node did not answer, so a link may be missing.
	Partial bool `json:"partial"`
}

// TopLink is a link and its clicks in the window.
type TopLink struct {
	Slug        string `json:"slug"`
	Domain      string `json:"domain,omitempty"`
	ShortURL    string `json:"shortUrl"`
	Destination string `json:"destination"`
	Title       string `json:"title"`
	Clicks      uint64 `json:"clicks"`
}
