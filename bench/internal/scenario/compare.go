package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

const (
	usualRun    = time.Second
	usualWarmup = 300 * time.Millisecond

	// With more nodes than replicas, a node does not renew the links that it cached from peers within cacheWarmup of a start.
	usualReplicas = 3
	cacheWarmup   = 20 * time.Second
)

// comparison is one workload on clusters of several sizes, and on the baselines
// that its ratios name.
type comparison struct {
	name, summary string
	long          bool
	workload      workload
	links         int
	nodes         []int
	warmup        time.Duration
	ratios        []ratio

	writes        bool // adds links
	sweep         bool // fills every node's cache first
	halfPeak      bool // paces arrivals at half of slugring's peak rate
	unpinned      bool // shares the processors with the generator, as if it needed several
	https         bool
	fillsCache    bool // must stay within the memory target
	storesNothing bool // must not grow the store
}

// run measures a single node apart from the clusters, since they
// may be given different processors.
func (c comparison) run(ctx context.Context, r *Runner) error {
	if c.links > 0 {
		c.links = cmp.Or(r.Links, c.links)
	}
	if len(r.Target) > 0 {
		return c.runRemote(ctx, r)
	}
	if len(r.Nodes) > 0 {
		c.nodes = r.Nodes
	}
	alone := slices.DeleteFunc(slices.Clone(c.nodes), func(n int) bool { return n > 1 })
	clustered := slices.DeleteFunc(slices.Clone(c.nodes), func(n int) bool { return n == 1 })
	return errors.Join(c.runLocal(ctx, r, alone, r.layout(c.writes || c.unpinned)), c.runLocal(ctx, r, clustered, r.layout(true)))
}

func (c comparison) runRemote(ctx context.Context, r *Runner) error {
	if r.remote == nil || r.remote.Links.Len() < c.links {
		remote, err := r.Lab.Remote(ctx, r.Target, r.Token, c.links)
		if err != nil {
			return err
		}
		r.remote = remote
	}
	layout := cpus.Layout{Generator: r.CPUs, Loops: len(r.CPUs)}
	return c.alternate(ctx, r, []*contender{r.contender(r.remote, c.workload, layout)})
}

func (c comparison) runLocal(ctx context.Context, r *Runner, sizes []int, layout cpus.Layout) error {
	var contenders []*contender
	for _, nodes := range sizes {
		spec := servers.ClusterSpec{Nodes: nodes, Links: c.links, CPUs: layout.Servers, ReadOnly: !c.writes, HTTPS: c.https}
		for _, name := range c.baselines(r, nodes) {
			baseline, err := startBaseline(ctx, r.Lab, name, spec)
			if errors.Is(err, exec.ErrNotFound) {
				r.Lab.Progress("%s is not installed, so it is left out", name)
				continue
			} else if err != nil {
				return err
			}
			defer baseline.Close()
			baseline.Rest(ctx)
			contenders = append(contenders, r.contender(baseline, c.workload, layout))
		}
		cluster, err := r.Lab.Cluster(ctx, spec)
		if err != nil {
			return err
		}
		defer cluster.Close()
		contenders = append(contenders, r.contender(cluster.System, c.workload, layout))
	}
	if c.sweep && slices.ContainsFunc(sizes, func(nodes int) bool { return nodes > usualReplicas }) {
		r.Lab.Progress("waiting %v, after which a node keeps what it caches from its peers", cacheWarmup)
		if err := servers.Sleep(ctx, cacheWarmup); err != nil {
			return err
		}
	}
	return c.alternate(ctx, r, contenders)
}

// startBaseline starts what a cluster of that spec is compared with.
func startBaseline(ctx context.Context, lab *servers.Lab, name string, spec servers.ClusterSpec) (*servers.System, error) {
	if spec.FirstRelease = name == servers.FirstRelease; !spec.FirstRelease {
		return lab.Baseline(ctx, name, spec.Links, spec.CPUs)
	}
	cluster, err := lab.Cluster(ctx, spec)
	if err != nil {
		return nil, err
	}
	return cluster.System, nil
}

// baselines returns those that a cluster of that size is compared with.
func (c comparison) baselines(r *Runner, nodes int) (names []string) {
	for _, ratio := range c.ratios {
		other := servers.IsBaseline(ratio.reference) || ratio.reference == servers.FirstRelease
		if r.Baselines && other && ratio.subject == servers.ClusterName(nodes) && !slices.Contains(names, ratio.reference) {
			names = append(names, ratio.reference)
		}
	}
	return names
}

// alternate interleaves the contenders' timed runs, so that a change in the
// machine's speed affects them all.
func (c comparison) alternate(ctx context.Context, r *Runner, contenders []*contender) error {
	duration := cmp.Or(r.Duration, usualRun)
	if err := c.prepare(ctx, r, contenders, duration); err != nil {
		return err
	}
	for round := range r.Rounds {
		for _, contender := range contenders {
			r.Lab.Progress("%s: round %d of %d", contender.Name, round+1, r.Rounds)
			if _, err := contender.measure(ctx, duration); err != nil {
				return err
			}
		}
	}
	err := c.record(r, contenders)
	for _, contender := range contenders {
		if r.ProfileDir != "" && !servers.IsBaseline(contender.Name) {
			err = errors.Join(err, r.profile(ctx, contender.System, duration*time.Duration(r.Rounds), contender.run))
		}
	}
	return err
}

// prepare warms the contenders up and sets their arrival rate.
func (c comparison) prepare(ctx context.Context, r *Runner, contenders []*contender, duration time.Duration) error {
	lowestPeak := math.Inf(1)
	for _, contender := range contenders {
		r.Lab.Progress("%s: warming up", contender.Name)
		warmup := cmp.Or(r.Warmup, c.warmup, usualWarmup)
		if contender.Name == servers.Empty {
			warmup = min(warmup, usualWarmup)
		}
		if err := contender.warm(ctx, c.sweep, warmup); err != nil {
			return err
		}
		if c.halfPeak && r.Rate == 0 && !servers.IsBaseline(contender.Name) {
			peak, err := contender.apply(ctx, contender.plan(duration))
			if err != nil {
				return err
			}
			lowestPeak = min(lowestPeak, peak.Rate())
		}
	}
	for _, contender := range contenders {
		contender.diskBefore = contender.Disk()
		if !math.IsInf(lowestPeak, 1) {
			contender.arrivalRate = math.Ceil(lowestPeak / 2)
		}
	}
	return nil
}

// record reports the contenders, and fails if any request did.
func (c comparison) record(r *Runner, contenders []*contender) (err error) {
	measured := map[string]report.Measurement{}
	for _, contender := range contenders {
		measured[contender.Name] = r.record(contender)
		err = errors.Join(err, contender.failed())
		if c.fillsCache && contender.Name == servers.ClusterName(len(contender.Processes)) {
			err = errors.Join(err, r.addPeakMemory(contender))
		}
		if c.storesNothing && len(contender.Processes) > 0 && !servers.IsBaseline(contender.Name) {
			growth := float64(contender.Disk()-contender.diskBefore) / float64(max(contender.total.Answered, 1))
			// The allowance is for upkeep; a record per request would take 20 bytes or more.
			r.add(report.Figure{Name: "growth of the store per request, " + contender.Name, Value: growth, Unit: "B", Target: report.AtMost(0.1)})
		}
	}
	for _, ratio := range c.ratios {
		if _, ran := measured[ratio.subject]; ran {
			r.add(ratio.figure(measured))
		}
	}
	return err
}

// ratio is a quantity of one contender over that of another.
type ratio struct {
	quantity           quantity
	subject, reference string
	target             *report.Target
}

type quantity string

const (
	rate          quantity = "rate"
	perCPUSecond  quantity = "requests per CPU second"
	p99           quantity = "p99"
	cpuPerRequest quantity = "CPU per request"
)

func (q quantity) of(round report.Round) float64 {
	switch q {
	case rate:
		return round.Rate
	case perCPUSecond:
		if round.CPUMicros > 0 {
			return 1e6 / round.CPUMicros
		}
	case p99:
		return round.P99Micros
	}
	return round.CPUMicros
}

// figure is the median of the rounds' own ratios, which one disturbed round cannot move.
func (r ratio) figure(measured map[string]report.Measurement) report.Figure {
	figure := report.Figure{
		Name: fmt.Sprintf("%s, %s / %s", r.quantity, r.subject, r.reference), Unit: report.Times, Target: r.target,
	}
	subject, reference := measured[r.subject], measured[r.reference]
	var ratios []float64
	for i, round := range reference.Rounds {
		if a, b := r.quantity.of(subject.Rounds[i]), r.quantity.of(round); a > 0 && b > 0 {
			ratios = append(ratios, a/b)
		}
	}
	if len(ratios) == 0 {
		figure.Unmeasured, figure.Note = true, r.reference+" was not measured"
		return figure
	}
	slices.Sort(ratios)
	figure.Value = (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
	figure.Note = fmt.Sprintf("rounds %.2f to %.2f", ratios[0], ratios[len(ratios)-1])
	if r.quantity == rate && subject.CPUMicros > 0 {
		figure.Note += fmt.Sprintf("; %.2f per CPU second", reference.CPUMicros/subject.CPUMicros)
	}
	if subject.GeneratorBound || reference.GeneratorBound {
		figure.Note += "; limited by the generator"
	}
	if subject.Failed()+reference.Failed() > 0 {
		figure.Note += "; requests failed"
	}
	return figure
}
