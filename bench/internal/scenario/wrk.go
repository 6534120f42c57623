package scenario

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// wrk measures the empty handler and one node with wrk and with this harness's
// generator, alternately, on the same processors and with the same request.
func wrk(ctx context.Context, r *Runner) error {
	if _, err := exec.LookPath("wrk"); err != nil {
		return fmt.Errorf("%w; install wrk for this scenario", err)
	}
	layout := r.layout(false)
	empty, err := r.Lab.Baseline(ctx, servers.Empty, 1, layout.Servers)
	if err != nil {
		return err
	}
	defer empty.Close()
	node, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: 1, Links: 1, CPUs: layout.Servers, ReadOnly: true})
	if err != nil {
		return err
	}
	defer node.Close()

	contenders := []*contender{r.contender(empty, viral, layout), r.contender(node.System, viral, layout)}
	seconds := int(math.Ceil(cmp.Or(r.Duration, 3*time.Second).Seconds()))
	var underWrk [2]wrkTotal
	for round := range r.Rounds {
		for i, c := range contenders {
			r.Lab.Progress("%s: round %d of %d", c.Name, round+1, r.Rounds)
			if _, err := c.measure(ctx, time.Duration(seconds)*time.Second); err != nil {
				return err
			}
			if err := underWrk[i].measure(ctx, c, seconds); err != nil {
				return err
			}
		}
	}
	for i, c := range contenders {
		own, rate := r.record(c), underWrk[i].sumOfRates/float64(r.Rounds)
		r.add(report.Figure{Name: "rate under wrk, " + c.Name, Value: rate, Unit: "req/s"},
			report.Ratio("rate, this generator / wrk, "+c.Name, own.Rate, rate, nil),
			report.Ratio("CPU per request, this generator / wrk, "+c.Name, own.GeneratorCPUMicros, microsEach(underWrk[i].cpu, underWrk[i].requests), nil))
	}
	r.add(report.Ratio("rate under wrk, 1 node / empty handler", underWrk[1].sumOfRates, underWrk[0].sumOfRates, report.AtLeast(0.85)))
	return cmp.Or(contenders[0].failed(), contenders[1].failed())
}

type wrkTotal struct {
	sumOfRates float64
	requests   int64
	cpu        time.Duration // wrk's own
}

func (t *wrkTotal) measure(ctx context.Context, c *contender, seconds int) error {
	c.Wake()
	defer c.Rest(ctx)
	command := exec.CommandContext(ctx, "wrk", fmt.Sprint("-t", min(c.layout.Loops, c.connections)), fmt.Sprint("-c", c.connections),
		fmt.Sprint("-d", seconds), "-H", "User-Agent: "+load.UserAgent, fmt.Sprintf("%s/%s", c.URLs()[0], c.Links.Slug(0)))
	var output []byte
	err := c.layout.Generator.Run(func() (err error) {
		output, err = command.CombinedOutput()
		return err
	})
	if err != nil {
		return fmt.Errorf("wrk: %w\n%s", err, output)
	}
	// wrk puts a line between these two if any request failed.
	match := regexp.MustCompile(`(\d+) requests in .*\nRequests/sec: +(\d+)`).FindSubmatch(output)
	if match == nil {
		return fmt.Errorf("wrk met errors on %s:\n%s", c.Name, output)
	}
	requests, _ := strconv.ParseInt(string(match[1]), 10, 64)
	rate, _ := strconv.ParseFloat(string(match[2]), 64)
	t.requests += requests
	t.sumOfRates += rate
	t.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return nil
}
