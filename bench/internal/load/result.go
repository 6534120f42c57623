package load

import (
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/sys/unix"
)

// Failure is why a request did not count.
type Failure string

func (f Failure) Error() string { return string(f) }

// The failures that are not a status.
const (
	WrongLocation Failure = "wrong Location"
	WrongBody     Failure = "wrong body"
	Malformed     Failure = "malformed answer"
	Disconnected  Failure = "connection lost"
	TimedOut      Failure = "timed out"
	NeverSent     Failure = "never sent"
)

// WrongStatus is the failure of an answer that should have had another status.
func WrongStatus(status int) Failure { return Failure(fmt.Sprintf("status %d", status)) }

// Result is what a run saw. Only right answers count as Answered and have a latency.
type Result struct {
	Answered int64
	Failures map[Failure]int64
	Latency  Latency
	Timeline []Step
	Elapsed  time.Duration
	// CPU is what the generator used, of the Capacity that its threads had.
	CPU, Capacity time.Duration
}

// Step holds the requests that were due in one interval.
type Step struct {
	Latency Latency
	Failed  int64
}

// NewResult returns an empty result to Add to.
func NewResult() *Result {
	return &Result{Failures: map[Failure]int64{}, Latency: newLatency(3)}
}

// Add takes in another result, as if it had followed this one.
func (r *Result) Add(other *Result) {
	r.Answered += other.Answered
	r.Elapsed += other.Elapsed
	r.CPU += other.CPU
	r.Capacity += other.Capacity
	r.Latency.histogram.Merge(other.Latency.histogram)
	for failure, count := range other.Failures {
		r.Failures[failure] += count
	}
	for i, step := range other.Timeline {
		r.step(i).Latency.histogram.Merge(step.Latency.histogram)
		r.step(i).Failed += step.Failed
	}
}

// Rate returns right answers a second.
func (r *Result) Rate() float64 { return float64(r.Answered) / r.Elapsed.Seconds() }

func (r *Result) step(i int) *Step {
	for len(r.Timeline) <= i {
		r.Timeline = append(r.Timeline, Step{Latency: newLatency(2)})
	}
	return &r.Timeline[i]
}

// Latency is a distribution of waits, in whole microseconds.
type Latency struct{ histogram *hdrhistogram.Histogram }

const longestLatency = time.Hour

func newLatency(digits int) Latency {
	return Latency{hdrhistogram.New(1, longestLatency.Microseconds(), digits)}
}

func (l Latency) record(wait time.Duration) {
	_ = l.histogram.RecordValue(min(wait, longestLatency).Microseconds()) // fails only out of range
}

// Percentile returns the wait that percent of the requests stayed within.
func (l Latency) Percentile(percent float64) time.Duration {
	return time.Duration(l.histogram.ValueAtPercentile(percent)) * time.Microsecond
}

func ownCPU() (time.Duration, error) {
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}
