package scenario

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/slugring/slugring/bench/internal/links"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

const (
	searchedLinks = 300_000
	pageLinks     = 50
	// searchesPerRound makes up for how short one is.
	searchesPerRound = 5
)

// search finds the oldest link by ten characters from the middle of a word in its destination.
func search(ctx context.Context, r *Runner) error {
	count := cmp.Or(r.Links, searchedLinks)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(3), Links: count, CPUs: r.layout(true).Servers, ReadOnly: true})
	if err != nil {
		return err
	}
	defer cluster.Close()
	word, slug := links.Destination(0)[len("https://example.com/")+3:][:10], string(cluster.Links.Slug(0))
	var calls int
	ours := func() error {
		var found []string
		query := client.ListQuery{Text: word, Limit: pageLinks}
		for calls = 1; ; calls++ {
			page, err := adminOf(cluster.System).List(ctx, query)
			if err != nil {
				return err
			}
			for _, l := range page.Links {
				found = append(found, l.Slug)
			}
			if page.NextCursor == nil {
				return wantSlug(found, slug)
			}
			query.Cursor = *page.NextCursor
		}
	}
	contenders := []func() error{ours}
	const ratioName = "time, search / SQLite"
	if r.Baselines {
		switch database, err := r.Lab.SQLite(ctx, cluster.Links); {
		case errors.Is(err, exec.ErrNotFound):
			r.add(report.Figure{Name: ratioName, Unit: report.Times, Target: report.AtMost(3), Unmeasured: true, Note: "sqlite3 is not installed"})
		case err != nil:
			return err
		default:
			defer database.Close()
			contenders = append(contenders, func() error {
				found, err := database.Search(word, pageLinks)
				return cmp.Or(err, wantSlug(found, slug))
			})
		}
	}
	if _, err := timeRounds(cluster, 1, contenders...); err != nil { // to warm up
		return err
	}
	times, err := timeRounds(cluster, r.Rounds*searchesPerRound, contenders...)
	if err != nil {
		return err
	}
	if len(times) > 1 {
		r.add(timeRatio(ratioName, times[0], times[1], report.AtMost(3)), times[1].figure(atLinks("SQLite", count), nil))
	}
	r.add(
		times[0].figure(atLinks("search", count), report.AtMost(1000)),
		report.Figure{Name: "CPU of a search, for each link", Value: float64(times[0].cpu.Nanoseconds()) / float64(count), Unit: "ns"},
		report.Figure{Name: "calls", Value: float64(calls), Target: report.AtMost(1)},
	)
	err = r.profileCalls(ctx, cluster, ours)
	cluster.Stop()
	copies := count * min(3, len(cluster.Processes))
	r.add(report.Figure{Name: "disk per link and copy", Value: float64(cluster.Disk()) / float64(copies), Unit: "B", Target: report.AtMost(250)})
	return err
}

func wantSlug(found []string, slug string) error {
	if !slices.Equal(found, []string{slug}) {
		return fmt.Errorf("the search for %s found %v", slug, found)
	}
	return nil
}

// export times the two commands on links that have all been clicked.
func export(ctx context.Context, r *Runner) error {
	count, layout := cmp.Or(r.Links, searchedLinks), r.layout(true)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(3), Links: count, CPUs: layout.Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := r.visitAll(ctx, cluster, layout); err != nil {
		return err
	}
	var file bytes.Buffer
	ours := func() error {
		file.Reset()
		return cluster.Command(ctx, &file, "export")
	}
	times, err := timeRounds(cluster, r.Rounds, ours, func() error { return cluster.Backup(ctx) })
	if err != nil {
		return err
	}
	if err := wantAllClicked(&file, count); err != nil {
		return err
	}
	r.add(
		timeRatio("time, export / backup", times[0], times[1], report.AtMost(3)),
		times[0].figure(atLinks("export", count), nil), times[1].figure(atLinks("backup", count), nil),
		report.Figure{Name: "nodes' CPU for an exported link", Value: times[0].cpu.Seconds() * 1e6 / float64(count), Unit: "µs"},
		report.Figure{Name: "nodes' CPU for a link in a backup", Value: times[1].cpu.Seconds() * 1e6 / float64(count), Unit: "µs"},
	)
	return r.profileCalls(ctx, cluster, ours)
}

func wantAllClicked(file *bytes.Buffer, count int) error {
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) != count+1 {
		return errors.Join(err, fmt.Errorf("the export of %d links has %d lines", count, len(rows)))
	}
	column := slices.Index(rows[0], "clicks")
	if column < 0 || slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] == "0" || row[column] == "" }) {
		return errors.New("the export lacks the clicks of some link")
	}
	return nil
}

// timing is the rounds of one call.
type timing struct {
	seconds []float64
	cpu     time.Duration // of the nodes, in a mean round
}

// timeRounds makes each of the calls in every round.
func timeRounds(cluster *servers.Cluster, rounds int, calls ...func() error) ([]timing, error) {
	timings := make([]timing, len(calls))
	for range rounds {
		for i, call := range calls {
			cpu, start := cluster.CPU(), time.Now()
			if err := call(); err != nil {
				return nil, err
			}
			timings[i].seconds = append(timings[i].seconds, time.Since(start).Seconds())
			timings[i].cpu += (cluster.CPU() - cpu) / time.Duration(rounds)
		}
	}
	return timings, nil
}

func (t timing) figure(name string, target *report.Target) report.Figure {
	return report.Figure{Name: name, Value: slices.Sorted(slices.Values(t.seconds))[len(t.seconds)/2] * 1000, Unit: "ms", Target: target}
}

// timeRatio is the median of the rounds' own ratios.
func timeRatio(name string, a, b timing, target *report.Target) report.Figure {
	ratios := make([]float64, len(a.seconds))
	for i := range ratios {
		ratios[i] = a.seconds[i] / b.seconds[i]
	}
	slices.Sort(ratios)
	note := fmt.Sprintf("%.2f to %.2f", ratios[0], ratios[len(ratios)-1])
	return report.Figure{Name: name, Value: ratios[len(ratios)/2], Unit: report.Times, Target: target, Note: note}
}

// profileCalls saves a profile of the first node while a call is made over and over, if the user asked for one.
func (r *Runner) profileCalls(ctx context.Context, cluster *servers.Cluster, call func() error) error {
	if r.ProfileDir == "" {
		return nil
	}
	const seconds = 5
	saved := make(chan error, 1)
	go func() {
		profile, err := cluster.Client().Profile(ctx, seconds)
		if err == nil {
			err = errors.Join(os.MkdirAll(r.ProfileDir, 0o755), os.WriteFile(filepath.Join(r.ProfileDir, r.current+".pprof"), profile, 0o644))
		}
		saved <- err
	}()
	for len(saved) == 0 {
		if err := call(); err != nil {
			return err
		}
	}
	return <-saved
}
