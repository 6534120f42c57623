package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/scenario"
)

type flags struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"What to run; by default, every scenario that is not marked long."`

	Nodes       []int         `placeholder:"N" help:"Cluster sizes, in place of each scenario's own."`
	Links       int           `placeholder:"N" help:"Links to load, in place of each scenario's own number."`
	Duration    time.Duration `placeholder:"TIME" help:"Length of one timed run (1s), or of a scenario that has only one."`
	Warmup      time.Duration `placeholder:"TIME" help:"Untimed load before the first timed run."`
	Rounds      int           `default:"3" help:"Timed runs that each server gets."`
	Connections int           `default:"64" help:"Connections, spread over the nodes."`
	Rate        float64       `placeholder:"N" help:"Requests a second, in place of a closed loop or a scenario's own rate."`
	Baselines   bool          `default:"true" negatable:"" help:"Measure the baselines too."`
	CPUs        string        `name:"cpus" enum:"auto,split,shared" default:"auto" help:"Whether servers and load generator get processors of their own: ${enum}."`
	Seed        uint64        `placeholder:"N" help:"Seed of the soak's faults and requests; random by default."`

	Binary       string   `type:"existingfile" placeholder:"FILE" help:"The slugring to run; by default it is built from this checkout."`
	FirstRelease string   `type:"existingfile" placeholder:"FILE" help:"The first release's binary; by default it is built from this checkout's history."`
	ServerFlag   []string `sep:"none" placeholder:"FLAG" help:"Add a flag to every node, as in --server-flag=--cache-size=1GiB."`
	Keep         string   `type:"path" placeholder:"DIR" help:"Keep loaded data sets here, and use them again in later runs."`
	Profile      bool     `help:"Save a CPU profile of each cluster's first node."`
	Out          string   `default:"bench-results" placeholder:"DIR" help:"Where JSON, charts and profiles go (${default})."`

	Target []string `placeholder:"URL" help:"Load these nodes of your own cluster instead. The links that this makes stay in it."`
	Token  string   `env:"SLUGRING_TOKEN" help:"API key or admin token for --target."`
}

// Validate is called by kong.
func (f *flags) Validate() error {
	switch {
	case f.Rounds < 1 || f.Connections < 1 || slices.ContainsFunc(f.Nodes, func(n int) bool { return n < 1 }):
		return errors.New("--rounds, --connections and --nodes must be at least 1")
	case f.Links < 0 || f.Warmup < 0 || !(f.Rate >= 0 && f.Rate <= 1e9):
		return errors.New("--links, --warmup and --rate cannot be negative, nor --rate above a billion")
	case f.Duration != 0 && f.Duration < 10*time.Millisecond:
		return errors.New("--duration must be at least 10ms")
	case len(f.Target) > 0 && f.Token == "":
		return errors.New("--target needs --token or SLUGRING_TOKEN, to create the links that it visits")
	}
	return nil
}

func (f *flags) scenarios() ([]scenario.Scenario, error) {
	names := strings.FieldsFunc(strings.Join(f.Scenarios, ","), func(r rune) bool { return r == ',' })
	return scenario.Pick(names, len(f.Target) > 0)
}

func (f *flags) targets() ([]*url.URL, error) {
	var urls []*url.URL
	for _, text := range f.Target {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "http://" + text
		}
		target, err := url.Parse(strings.TrimSuffix(text, "/"))
		if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Host == "" ||
			*target != (url.URL{Scheme: target.Scheme, Host: target.Host}) {
			return nil, fmt.Errorf("--target %q is not a node's address, such as http://10.0.0.7:8080", text)
		}
		urls = append(urls, target)
	}
	return urls, nil
}

func (f *flags) settings() (scenario.Settings, error) {
	settings := scenario.Settings{
		Nodes: slices.Compact(slices.Sorted(slices.Values(f.Nodes))), Links: f.Links, Duration: f.Duration, Warmup: f.Warmup,
		Rate: f.Rate, Rounds: f.Rounds, Connections: f.Connections, Baselines: f.Baselines, Placement: f.CPUs,
		Token: f.Token, Seed: cmp.Or(f.Seed, rand.Uint64()),
	}
	if f.Profile {
		settings.ProfileDir = f.Out
	}
	var targetErr, cpuErr error
	settings.Target, targetErr = f.targets()
	settings.CPUs, cpuErr = cpus.Available()
	return settings, errors.Join(targetErr, cpuErr)
}

func (f *flags) method() string {
	method := fmt.Sprintf("connections: %d, rounds: %d", f.Connections, f.Rounds)
	if f.Duration > 0 {
		method += fmt.Sprint(", duration: ", f.Duration)
	}
	return strings.Join(append([]string{method}, f.ServerFlag...), ", ")
}

func description() string {
	var text strings.Builder
	text.WriteString("Measure slugring beside its baselines, as real processes on this machine.\n\nScenarios:\n\n")
	for _, s := range scenario.All() {
		if s.Long {
			s.Summary += " (long)"
		}
		fmt.Fprintf(&text, "  %-16s %s\n", s.Name, s.Summary)
	}
	text.WriteString(`
Examples:

  go run ./bench
  go run ./bench zipf --nodes 1 --profile
  go run ./bench soak --duration 5m
  go run ./bench zipf --target http://10.0.0.7:8080 --token $TOKEN`)
	return text.String()
}
