// Package report holds a benchmark's results and writes them as text, JSON and
// SVG. It imports nothing of the project.
package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Report is everything that one run measured.
type Report struct {
	Started      time.Time     `json:"started"`
	Machine      string        `json:"machine"`
	Method       string        `json:"method"`
	Measurements []Measurement `json:"measurements"`
	Figures      []Figure      `json:"figures"`
	Timelines    []Timeline    `json:"timelines"`
}

// Measurement is one server under one workload. Its latencies are of all rounds together.
type Measurement struct {
	Scenario string `json:"scenario"`
	Server   string `json:"server"`
	Links    int    `json:"links"`
	// CPUs is "split" or "shared": how the server and the generator were placed.
	CPUs string `json:"cpus"`
	// ArrivalRate is zero for a closed loop.
	ArrivalRate float64 `json:"arrivalRate"`
	Round
	Rounds []Round `json:"rounds"`
	// PeakMemoryBytes is of the largest process. Like CPUMicros, it is zero for a remote cluster.
	PeakMemoryBytes    uint64           `json:"peakMemoryBytes"`
	Failures           map[string]int64 `json:"failures"`
	GeneratorCPUMicros float64          `json:"generatorCpuMicrosPerRequest"`
	GeneratorBound     bool             `json:"generatorBound"`
}

// Round is the result of one timed run.
type Round struct {
	Rate       float64 `json:"requestsPerSecond"`
	P50Micros  float64 `json:"p50Micros"`
	P99Micros  float64 `json:"p99Micros"`
	P999Micros float64 `json:"p999Micros"`
	CPUMicros  float64 `json:"cpuMicrosPerRequest"`
}

// Failed returns the number of requests that had no right answer.
func (m Measurement) Failed() (total int64) {
	for _, count := range m.Failures {
		total += count
	}
	return total
}

// Figure is one number, most often a ratio, and the target that it is held to.
type Figure struct {
	Scenario string  `json:"scenario"`
	Name     string  `json:"name"`
	Value    float64 `json:"value"`
	Unit     string  `json:"unit"`
	Target   *Target `json:"target,omitempty"`
	// Unmeasured is true when there is no Value. Note then says why.
	Unmeasured bool   `json:"unmeasured,omitempty"`
	Note       string `json:"note,omitempty"`
}

// Times is the unit of a ratio.
const Times = "×"

// Target bounds a figure from one side.
type Target struct {
	Limit  float64 `json:"limit"`
	AtMost bool    `json:"atMost"`
}

// AtLeast returns a target of limit or more.
func AtLeast(limit float64) *Target { return &Target{Limit: limit} }

// AtMost returns a target of limit or less.
func AtMost(limit float64) *Target { return &Target{Limit: limit, AtMost: true} }

func (t Target) metBy(value float64) bool {
	if t.AtMost {
		return value <= t.Limit
	}
	return value >= t.Limit
}

// Ratio returns the figure of a over b, which is unmeasured if b is zero.
func Ratio(name string, a, b float64, target *Target) Figure {
	if b == 0 {
		return Figure{Name: name, Unit: Times, Target: target, Unmeasured: true, Note: "the divisor is zero"}
	}
	return Figure{Name: name, Value: a / b, Unit: Times, Target: target}
}

// Timeline is values over the course of a scenario.
type Timeline struct {
	Scenario    string  `json:"scenario"`
	StepSeconds float64 `json:"stepSeconds"`
	Panels      []Panel `json:"panels"`
}

// Panel is series that share an axis.
type Panel struct {
	Title  string   `json:"title"`
	Series []Series `json:"series"`
}

// Series has a value for each step.
type Series struct {
	Name   string    `json:"name"`
	Values []float64 `json:"values"`
}

// Save writes results.json and the charts into dir, and returns their paths.
func (r *Report) Save(dir string) (paths []string, err error) {
	err = os.MkdirAll(dir, 0o755)
	save := func(name string, content []byte, renderErr error) {
		path := filepath.Join(dir, name)
		if renderErr == nil {
			renderErr = os.WriteFile(path, content, 0o644)
		}
		paths, err = append(paths, path), errors.Join(err, renderErr)
	}
	content, renderErr := json.MarshalIndent(r, "", "  ")
	save("results.json", content, renderErr)
	if len(r.Measurements) > 0 {
		content, renderErr := rateChart(r.Measurements)
		save("rates.svg", content, renderErr)
	}
	for _, timeline := range r.Timelines {
		content, renderErr := timelineChart(timeline)
		save(timeline.Scenario+".svg", content, renderErr)
	}
	return paths, err
}
