// Package duration reads and writes lengths of time as users type them: 90s, 5m, 12h, 30d. It imports only refusal.
package duration

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// Day is 24 hours, whatever the calendar does.
	Day = 24 * time.Hour
	// longest keeps a time that far away within what Unix nanoseconds hold.
	longest = 100 * 365 * Day
)

var part = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)[\s\p{Zs}]*([A-Za-z]+)[\s\p{Zs},]*`)

// A month and a year have no fixed length, so they are no units.
var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": Day, "day": Day, "w": 7 * Day, "week": 7 * Day,
}

// Parse reads a length of time in whole seconds, such as 90s, 1h30m, 1.5d or "2 weeks". It may be 0.
func Parse(given string) (time.Duration, error) {
	text := strings.TrimSpace(given)
	if text == "0" {
		return 0, nil
	}
	var seconds float64
	for first := true; first || text != ""; first = false {
		found := part.FindStringSubmatch(text)
		if found == nil {
			return 0, invalid(given, "is not a duration; write a number and a unit, such as 90s, 5m, 12h or 30d")
		}
		if found[2] == "M" {
			return 0, invalid(given, "could mean minutes or months; write minutes as 5m, and a month as 30d")
		}
		name := strings.ToLower(found[2])
		if len(name) > 2 {
			name = strings.TrimSuffix(name, "s")
		}
		if units[name] == 0 {
			return 0, invalid(given, "has an unknown unit; use s, m, h, d or w, and write a year as 365d")
		}
		count, _ := strconv.ParseFloat(found[1], 64) // too many digits give +Inf, which is too long
		seconds, text = seconds+count*units[name].Seconds(), text[len(found[0]):]
	}
	if seconds > longest.Seconds() {
		return 0, invalid(given, "is longer than 100 years")
	}
	if math.Abs(seconds-math.Round(seconds)) > 1e-3 {
		return 0, invalid(given, "is not a whole number of seconds")
	}
	return time.Duration(math.Round(seconds)) * time.Second, nil
}

func invalid(given, why string) error {
	return refusal.BadInput("%s %s", refusal.Quoted(given), why).WithCode(code.DurationInvalid).About(given)
}

// Format writes whole seconds in the largest unit that divides them.
func Format(d time.Duration) string {
	for _, name := range []string{"d", "h", "m"} {
		if d != 0 && d%units[name] == 0 {
			return strconv.FormatInt(int64(d/units[name]), 10) + name
		}
	}
	return strconv.FormatInt(int64(d/time.Second), 10) + "s"
}

// Limit is a duration or Forever. As text it is what Format writes, or "forever".
type Limit time.Duration

// Forever is no limit.
const Forever Limit = math.MaxInt64

// Duration returns the limit, and false for Forever.
func (l Limit) Duration() (_ time.Duration, finite bool) { return time.Duration(l), l != Forever }

func (l Limit) String() string {
	if l == Forever {
		return "forever"
	}
	return Format(time.Duration(l))
}

// MarshalText implements encoding.TextMarshaler.
func (l Limit) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Limit) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "forever") {
		*l = Forever
		return nil
	}
	if !strings.ContainsAny(string(text), "0123456789") {
		return invalid(string(text), "is not a duration such as 12h or 30d, nor forever")
	}
	d, err := Parse(string(text))
	if err == nil {
		*l = Limit(d)
	}
	return err
}
