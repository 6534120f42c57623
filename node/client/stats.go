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
	Slug     string    `json:"slug"`
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	TimeZone string    `json:"tz"`
	Interval string    `json:"interval"`

	// Clicks includes ImportedClicks, which have no date, only when no range was asked for.
	Clicks         uint64 `json:"clicks"`
	Bots           uint64 `json:"bots"`
	TotalClicks    uint64 `json:"totalClicks"`
	ImportedClicks uint64 `json:"importedClicks"`

	Series    []StatsPoint `json:"series"`
	Referrers []StatsRow   `json:"referrers"`
	Sources   []StatsRow   `json:"sources"`
	Browsers  []StatsRow   `json:"browsers"`
	Systems   []StatsRow   `json:"systems"`
	Devices   []StatsRow   `json:"devices"`
	Countries []StatsRow   `json:"countries"`
	// Estimated means that the lists, though not the series, were prorated.
	Estimated bool `json:"estimated"`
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
	ShortURL    string `json:"shortUrl"`
	Destination string `json:"destination"`
	Title       string `json:"title"`
	Clicks      uint64 `json:"clicks"`
}
