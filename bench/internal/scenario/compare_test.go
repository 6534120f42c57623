package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

func TestARatioIsTheMedianOfItsRounds(t *testing.T) {
	measured := map[string]report.Measurement{
		"a": {Rounds: []report.Round{{Rate: 80}, {Rate: 10}, {Rate: 45}}},
		"b": {Rounds: []report.Round{{Rate: 100}, {Rate: 100}, {Rate: 50}}},
	}
	for _, test := range []struct {
		ratio ratio
		want  string
	}{
		{ratio{rate, "a", "b", report.AtLeast(0.8)}, "rate, a / b 0.80× ≥ 0.80× met rounds 0.10 to 0.90"},
		{ratio{rate, "a", "b", report.AtLeast(0.9)}, "0.80× ≥ 0.90× MISSED"},
		{ratio{rate, "b", "a", report.AtMost(1.2)}, "1.25× ≤ 1.20× MISSED"},
		{ratio{rate, "a", "c", report.AtMost(1.2)}, "- ≤ 1.20× c was not measured"},
	} {
		var out strings.Builder
		(&report.Report{Figures: []report.Figure{test.ratio.figure(measured)}}).Print(&out)
		if got := strings.Join(strings.Fields(out.String()), " "); !strings.Contains(got, test.want) {
			t.Errorf("printed %q, want %q", got, test.want)
		}
	}
}

func TestTheGeneratorIsBlamedOnlyWhenItAloneIsBusy(t *testing.T) {
	for _, test := range []struct {
		generator, server time.Duration // of 100
		want              bool
	}{{99, 70, true}, {99, 99, false}, {70, 70, false}} {
		c := contender{
			System: &servers.System{Processes: make([]*servers.Process, 1)}, layout: cpus.Layout{Servers: cpus.Set{0}},
			total: &load.Result{Elapsed: 100, Capacity: 100, CPU: test.generator}, cpu: test.server,
		}
		if got := c.generatorBound(); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestOnlyWaitsForTheLocksOfVisitsAreCounted(t *testing.T) {
	const profile = `--- mutex:
cycles/second=2599998000
sampling period=0
900 7 @ 0x1 0x2 0x3
#	0x1	sync.(*Mutex).Unlock+0x1	sync/mutex.go:65
#	0x2	example.com/clicks.(*journal).add+0x1	journal.go:1
#	0x3	github.com/valyala/fasthttp.(*Server).serveConn+0x1	server.go:1

800 50 @ 0x4 0x3
#	0x4	runtime.unlock+0x1	runtime/lock_spinbit.go:1
#	0x3	github.com/valyala/fasthttp.(*Server).serveConn+0x1	server.go:1

700 300 @ 0x1 0x5
#	0x1	sync.(*Mutex).Unlock+0x1	sync/mutex.go:65
#	0x5	github.com/cockroachdb/pebble/v2.(*DB).flush+0x1	db.go:1
`
	if got := waitsOfVisits(profile); got != 7 {
		t.Errorf("%d waits, want 7", got)
	}
}
