// Package scenario says what the harness measures and which targets the results
// are held to. It may import every other package of the harness.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// Scenario is one experiment.
type Scenario struct {
	Name, Summary string
	// Long scenarios run only when named.
	Long bool
	// Remote scenarios can load a cluster that the harness did not start.
	Remote bool
	run    func(ctx context.Context, r *Runner) error
}

// All returns every scenario, in the order in which they run.
func All() []Scenario {
	var all []Scenario
	for _, c := range comparisons() {
		all = append(all, Scenario{Name: c.name, Summary: c.summary, Long: c.long, Remote: !c.https, run: c.run})
	}
	return append(all,
		Scenario{Name: "kill", Summary: "latency and errors over time, with a node killed midway", run: kill},
		Scenario{Name: "release-batch", Summary: "CPU for each link of a batch on three nodes, against the first release", Long: true, run: batch},
		Scenario{Name: "contention", Summary: "waits for locks in the visits to one link, with more threads than processors", Long: true, run: contention},
		Scenario{Name: "size", Summary: "memory, time to ready and disk, at 10M links against 1M", Long: true, run: size},
		Scenario{Name: "join", Summary: "a fourth node joins a cluster of 1M links", Long: true, run: join},
		Scenario{Name: "idle", Summary: "CPU and repair traffic at rest, at 1M links against 100,000", Long: true, run: idle},
		Scenario{Name: "idle-nodes", Summary: "CPU and traffic of a node at rest, among 30 nodes against 5", Long: true, run: idleNodes},
		Scenario{Name: "idle-memory", Summary: "memory of a new node at rest", Long: true, run: idleMemory},
		Scenario{Name: "overload", Summary: "memory and redirects' latency under floods of costly or stalled requests", Long: true, run: overload},
		Scenario{Name: "counting", Summary: "Zipf redirects with the counts of level 1, of level 2, and with a webhook for every click", Long: true, run: counting},
		Scenario{Name: "reports", Summary: "the dashboard and the list by clicks, at 1M links that have all been clicked", Long: true, run: reports},
		Scenario{Name: "search", Summary: "the oldest of 300,000 links is found by part of a word, beside an SQLite LIKE scan", Long: true, run: search},
		Scenario{Name: "export", Summary: "an export of 300,000 links with their click totals, beside a backup", Long: true, run: export},
		Scenario{Name: "shlink", Summary: "pages of Shlink's list of links, with their exact total, at 1M links", Long: true, run: shlinkPages},
		Scenario{Name: "wrk", Summary: "one viral link under wrk, and wrk against this load generator", Long: true, run: wrk},
		Scenario{Name: "soak", Summary: "five nodes of the first release, upgraded under load, then faults, 30 minutes by default", Long: true, run: soakRun},
	)
}

// Pick returns the named scenarios, or with no names all that are not long.
func Pick(names []string, remote bool) ([]Scenario, error) {
	all := All()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(s Scenario) bool { return s.Long || remote && !s.Remote }), nil
	}
	var picked []Scenario
	for _, name := range names {
		i := slices.IndexFunc(all, func(s Scenario) bool { return strings.EqualFold(s.Name, strings.TrimSpace(name)) })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; --help lists them", name)
		}
		if remote && !all[i].Remote {
			return nil, fmt.Errorf("%s controls its own servers; run it without --target", all[i].Name)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}

// Settings are the user's choices. A zero Nodes, Links, Duration, Warmup or Rate
// leaves it to each scenario.
type Settings struct {
	Nodes            []int
	Links            int
	Duration, Warmup time.Duration
	Rate             float64
	Rounds           int
	Connections      int
	Baselines        bool
	// Placement is "auto", "split" or "shared".
	Placement string
	CPUs      cpus.Set
	// ProfileDir, unless empty, receives a CPU profile of each cluster's first node.
	ProfileDir string
	Target     []*url.URL
	Token      string
	Seed       uint64
}

// Runner runs scenarios into a report.
type Runner struct {
	Settings
	Lab    *servers.Lab
	Report *report.Report

	current string          // the scenario's name
	remote  *servers.System // Target, once it has links
}

// Run runs each scenario, whether or not the one before failed.
func (r *Runner) Run(ctx context.Context, scenarios []Scenario) (err error) {
	for i, scenario := range scenarios {
		r.current = scenario.Name
		r.Lab.Progress("%s (%d of %d): %s", scenario.Name, i+1, len(scenarios), scenario.Summary)
		failure := scenario.run(ctx, r)
		if ctx.Err() != nil {
			return errors.Join(err, fmt.Errorf("interrupted during %s", scenario.Name))
		}
		if failure != nil {
			r.Lab.Progress("%s failed", scenario.Name)
			err = errors.Join(err, fmt.Errorf("%s: %w", scenario.Name, failure))
		}
	}
	return err
}

func (r *Runner) add(figures ...report.Figure) {
	for _, figure := range figures {
		figure.Scenario = r.current
		r.Report.Figures = append(r.Report.Figures, figure)
	}
}

// nodes returns the cluster size for a scenario that has only one.
func (r *Runner) nodes(usual int) int {
	if len(r.Nodes) > 0 {
		return r.Nodes[0]
	}
	return usual
}

// layout gives servers processors of their own, unless that would leave just one
// to servers that need more: a cluster's nodes work at once, and a store groups
// its commits only if requests run during a sync.
func (r *Runner) layout(needsSeveral bool) cpus.Layout {
	split := cpus.Split(r.CPUs)
	if r.Placement == "shared" || r.Placement == "auto" && needsSeveral && len(split.Servers) < 2 {
		return cpus.Shared(r.CPUs)
	}
	return split
}
