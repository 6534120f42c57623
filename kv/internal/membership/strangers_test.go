package membership

import (
	"testing"
	"time"

	"github.com/slugring/slugring/ring"
)

func TestOnlyAYoungClusterGivesWayAndOnlyToAnOlderQuorateOne(t *testing.T) {
	now := time.Now()
	ago := func(age time.Duration) int64 { return now.Add(-age).UnixMilli() }
	for name, c := range map[string]struct {
		other    ring.Peer
		founded  int64
		givesWay bool
	}{
		"to an older one":                     {ring.Peer{Quorate: true, Founded: ago(time.Hour)}, ago(time.Minute), true},
		"to one that the first release began": {ring.Peer{Quorate: true}, ago(time.Minute), true},
		"to a younger one":                    {ring.Peer{Quorate: true, Founded: ago(time.Second)}, ago(time.Minute), false},
		"to one as old":                       {ring.Peer{Quorate: true, Founded: ago(time.Minute)}, ago(time.Minute), false},
		"to one without a majority":           {ring.Peer{Founded: ago(time.Hour)}, ago(time.Minute), false},
		"after its first hour":                {ring.Peer{Quorate: true}, ago(61 * time.Minute), false},
		"if the first release began it":       {ring.Peer{Quorate: true}, 0, false},
		"if its founder's clock was ahead":    {ring.Peer{Quorate: true}, ago(-365 * 24 * time.Hour), false},
	} {
		if got := outranks(c.other, c.founded, now); got != c.givesWay {
			t.Errorf("a cluster gives way %s: %v", name, got)
		}
	}
}
