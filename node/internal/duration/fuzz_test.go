package duration

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{"0", "90s", "1h30m", "1.5d", "2 weeks, 1 Day", "36500d", "0.1m"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(Format(d)); err != nil || again != d || d < 0 || d > longest {
			t.Fatalf("%q is %v, and comes back as %v, %v", text, d, again, err)
		}
		if want, err := time.ParseDuration(text); err == nil && want.Round(time.Second) != d {
			t.Fatalf("%q is %v, and to Go %v", text, d, want)
		}
	})
}
