package v1

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// Each quarter hour of a year must lie in an interval that holds just the
// quarters with the same local date, in zones with every kind of odd clock.
func TestIntervalsFollowLocalClocks(t *testing.T) {
	label := map[interval]func(time.Time) any{
		day:   func(at time.Time) any { return at.YearDay() },
		week:  func(at time.Time) any { _, number := at.ISOWeek(); return number },
		month: func(at time.Time) any { return at.Month() },
	}
	for name, year := range map[string]int{
		"UTC": 2031, "Asia/Kathmandu": 2031, "America/St_Johns": 2031, "Pacific/Chatham": 2031,
		"Australia/Lord_Howe": 2031, "America/Santiago": 2023, "America/Havana": 2023, "Pacific/Apia": 2011,
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []interval{hour, day, week, month} {
			at, _ := step.around(time.Date(year, 1, 1, 12, 0, 0, 0, zone))
			for at.Year() <= year {
				start, end := step.around(at)
				last := end.Add(-clicks.Resolution)
				lastStart, _ := step.around(last)
				right := start.Equal(at) && lastStart.Equal(at)
				if step == hour {
					right = right && end.Minute() == 0 && end.Sub(start) <= 90*time.Minute
				} else {
					right = right && label[step](last) == label[step](start) && label[step](end) != label[step](start)
				}
				if !right {
					t.Fatalf("%s: the %s at %v runs from %v to %v", name, step, at, start, end)
				}
				at = end
			}
		}
	}
}

func parse(text string) (query, error) {
	values, _ := url.ParseQuery(text)
	return parseQuery(values.Get)
}

func TestRanges(t *testing.T) {
	const nepalDay = "2031-03-24T18:15:00Z 2031-03-25T18:15:00Z"
	for text, want := range map[string]string{
		"from=2031-03-25&to=2031-03-25":                           "2031-03-25T00:00:00Z 2031-03-26T00:00:00Z",
		"from=2031-03-25&to=2031-03-25&tz=utc":                    "2031-03-25T00:00:00Z 2031-03-26T00:00:00Z",
		"from=2031-03-25&to=2031-03-25&tz=Asia/Kathmandu":         nepalDay,
		"from=2031-03-25&to=2031-03-25&tz=+05:45":                 nepalDay,
		"from=2031-03-25&to=2031-03-25&tz=UTC%2B0545":             nepalDay,
		"from=2031-03-25T00:00:00+05:45&to=2031-03-25T18:15Z":     nepalDay,
		"from=2031-03-25T09:07&to=2031-03-25T09:08&tz=-3":         "2031-03-25T12:00:00Z 2031-03-25T12:15:00Z",
		"from=2023-09-03&to=2023-09-03&tz=America/Santiago":       "2023-09-03T04:00:00Z 2023-09-04T03:00:00Z",
		"from=2031-03-09&to=2031-03-09&tz=America/New+York":       "2031-03-09T05:00:00Z 2031-03-10T04:00:00Z",
		"from=2031-03-25&to=2031-03-25T23:59:59Z&interval=+Hour+": "2031-03-25T00:00:00Z 2031-03-26T00:00:00Z",
	} {
		asked, err := parse(text)
		if got := asked.from.UTC().Format(time.RFC3339) + " " + asked.to.UTC().Format(time.RFC3339); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for text, cause := range map[string]string{
		"tz=Mars/Olympus": "Asia/Kolkata", "tz=Local": "Asia/Kolkata", "tz=../UTC": "Asia/Kolkata", "tz=%2B05:10": "quarter hours",
		"from=soon": "from: ", "to=03/04/2031": "ambiguous", "from=2031-03-26&to=2031-03-24": "before", "interval=year": "week or month",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}
