package input

import (
	"strings"
	"testing"
	"time"
)

func TestTime(t *testing.T) {
	for want, list := range map[string][]string{
		"2031-03-25T09:00:00Z": {
			"2031-03-25T09:00:00Z", " 2031-03-25t09:00:00z\n", "2031-03-25T09:00:00.000Z", "2031-03-25T09:00", "2031-03-25 9:00:00",
			"2031-03-25T14:45:00+05:45", "2031-03-25T14:45+0545", "2031-03-25T14:45:00 05:45", "2031-03-25 11:00:00+02", "2031-03-24T23:30:00-09:30",
			"2031-03-25T08:30:00-00:30", "2031-03-25 09:00:00 UTC", "2031-03-25 10:00:00 +0100 CET", "2031-03-25 11:00 UTC+2",
			"2031-03-25T10:00:00+01:00[Europe/Paris]", "20310325T090000Z", "2031-03-25T08:59:60Z",
			"Tue, 25 Mar 2031 09:00:00 GMT", "Tue Mar 25 2031 10:00:00 GMT+0100 (Central European Standard Time)",
			"3/25/2031, 9:00:00\u202fAM", "25.03.2031 09:00", "March 25th, 2031 at 9:00am", "1932195600", "1932195600000",
		},
		"2031-03-25T00:00:00Z":     {"2031-03-25", "2031/3/25", "2031.03.25", "20310325", "25/03/2031", "03-25-2031", "25 mar 2031", "25-Mar-2031", "Tuesday, March 25, 2031", "2031-03-25 12:00 AM"},
		"2031-03-25T12:30:00Z":     {"2031-03-25 12:30 pm"},
		"2031-04-04T00:00:00Z":     {"4/4/2031"},
		"2031-04-03T00:00:00Z":     {"3.4.2031"},
		"2031-03-25T09:00:00.125Z": {"2031-03-25T09:00:00,125Z", "2031-03-25T09:00:00.1250000001Z"},
	} {
		for _, given := range list {
			if got, err := Time(given); got.Format(time.RFC3339Nano) != want || err != nil {
				t.Errorf("%q: got %v, %v; want %s", given, got, err, want)
			}
		}
	}
	for cause, list := range map[string][]string{
		"not a date":     {"", "soon", "2031", "2031-02-29", "2031-13-01", "31/31/2031", "25/03/31", "09:00", "-1", strings.Repeat("1", 100_000)},
		"either way":     {"03/04/2031", "3-4-2031 09:00"},
		"time zone":      {"2031-03-25 09:00 CST", "2031-03-25T09:00:00+25:00", "2031-03-25T09:00:001", "2031-03-25T09:00:00Zulu"},
		"does not exist": {"2031-03-25T24:00:00Z", "2031-03-25T09:60:00Z", "2031-03-25 13:00 PM"},
		"years":          {"0001-01-01T00:00:00Z", "9999-12-31T23:00:00-05:00"},
	} {
		for _, given := range list {
			_, err := Time(given)
			wantRefusal(t, given, err, cause)
		}
	}
}

func TestTimeInAZone(t *testing.T) {
	zone := time.FixedZone("", 5*3600+45*60)
	for _, c := range []struct {
		given, want string
		bareDate    bool
	}{
		{"2031-03-25", "2031-03-24T18:15:00Z", true},
		{"2031-03-25 06:00", "2031-03-25T00:15:00Z", false},
		{"2031-03-25T06:00Z", "2031-03-25T06:00:00Z", false},
	} {
		if got, bare, err := TimeIn(c.given, zone); got.Format(time.RFC3339) != c.want || bare != c.bareDate {
			t.Errorf("%q: got %v, %v, %v; want %s, %v", c.given, got, bare, err, c.want, c.bareDate)
		}
	}
}
