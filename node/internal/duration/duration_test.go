package duration

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "5m": 5 * time.Minute, "12H": 12 * time.Hour, " 30d\n": 30 * Day, "0": 0, "0s": 0,
		"1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "2\u00a0weeks": 14 * Day, "1 day, 2 hrs": 26 * time.Hour, "0.1h": 6 * time.Minute,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q is %v (%v), want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a duration", "30": "not a duration", "-5m": "not a duration", "5m!": "not a duration", "1,5d": "not a duration",
		"3M": "months", "1y": "365d", "500ms": "unknown unit", "0.5s": "whole number", strings.Repeat("9", 400) + "d": "100 years",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q is refused with %v, want %q", text, err, want)
		}
	}
}

func TestALimitIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.Map(rapid.Int64Range(0, int64(longest/time.Second)), func(n int64) Limit { return Limit(time.Duration(n) * time.Second) })
		want := rapid.OneOf(rapid.Just(Forever), seconds).Draw(t, "limit")
		var got Limit
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Fatalf("%v is read as %v (%v)", want, got, err)
		}
	})
}
