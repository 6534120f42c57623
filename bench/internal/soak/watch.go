package soak

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

const (
	samples = 120
	// maxGrowth is the most that a resource may grow by from one quarter to the next.
	maxGrowth = 1.2
)

// watch samples the resources of the one node that is never restarted.
type watch struct {
	node   *servers.Process
	client servers.Client
	step   time.Duration

	memory, goroutines, files, disk []float64
}

func (w *watch) run(ctx context.Context) error {
	const mebibyte = 1 << 20
	for start := time.Now(); ; {
		goroutines, err := w.client.Metric(ctx, "go_goroutines")
		if err != nil {
			return whileRunning(ctx, err)
		}
		w.goroutines = append(w.goroutines, goroutines)
		w.memory = append(w.memory, float64(w.node.Memory())/mebibyte)
		w.files = append(w.files, float64(w.node.OpenFiles()))
		w.disk = append(w.disk, float64(w.node.Disk())/mebibyte)
		if err := servers.Sleep(ctx, time.Until(start.Add(time.Duration(len(w.disk))*w.step))); err != nil {
			return whileRunning(ctx, err)
		}
	}
}

// whileRunning drops an error that only says that the soak is over.
func whileRunning(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func (w *watch) series() []report.Series {
	if len(w.disk) < 4 {
		return nil
	}
	return []report.Series{
		{Name: "memory in MiB", Values: w.memory}, {Name: "goroutines", Values: w.goroutines},
		{Name: "file handles", Values: w.files}, {Name: "disk in MiB", Values: w.disk},
	}
}

func (w *watch) timeline() report.Timeline {
	timeline := report.Timeline{Scenario: "soak", StepSeconds: w.step.Seconds()}
	for _, series := range w.series() {
		timeline.Panels = append(timeline.Panels, report.Panel{Title: "First node's " + series.Name, Series: []report.Series{series}})
	}
	return timeline
}

// figures compares the medians of the two quarters in which no link was added.
func (w *watch) figures() (figures []report.Figure) {
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for _, series := range w.series() {
		n := len(series.Values)
		third, fourth := median(series.Values[n/2:n*3/4]), median(series.Values[n*3/4:])
		figure := report.Ratio(series.Name+", last quarter / third", fourth, third, report.AtMost(maxGrowth))
		figure.Note = fmt.Sprintf("%.1f, then %.1f", third, fourth)
		figures = append(figures, figure)
	}
	return figures
}
