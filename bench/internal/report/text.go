package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// Print writes the measurements, then each figure beside its target.
func (r *Report) Print(out io.Writer) {
	fmt.Fprintf(out, "\n%s\n%s\n", r.Machine, r.Method)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	if len(r.Measurements) > 0 {
		fmt.Fprintln(table, "\nSCENARIO\tSERVER\tLINKS\tCPUS\tREQ/S\tP50\tP99\tP99.9\tCPU/REQ\tMEMORY\tERRORS\t")
	}
	for _, m := range r.Measurements {
		cpu, memory := "-", "-"
		if m.PeakMemoryBytes > 0 {
			cpu, memory = micros(m.CPUMicros), humanize.IBytes(m.PeakMemoryBytes)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\n",
			m.Scenario, m.Server, number(float64(m.Links)), m.CPUs, number(m.Rate),
			micros(m.P50Micros), micros(m.P99Micros), micros(m.P999Micros), cpu, memory, m.Failed(), m.remarks())
	}
	if len(r.Figures) > 0 {
		fmt.Fprintln(table, "\nSCENARIO\tFIGURE\tMEASURED\tTARGET\t\t")
	}
	for _, f := range r.Figures {
		value, target, outcome := f.columns()
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", f.Scenario, f.Name, value, target, outcome, f.Note)
	}
}

func (m Measurement) remarks() string {
	var remarks []string
	for _, failure := range slices.Sorted(maps.Keys(m.Failures)) {
		remarks = append(remarks, fmt.Sprintf("%d × %s", m.Failures[failure], failure))
	}
	if m.GeneratorBound {
		remarks = append(remarks, "the load generator is the bottleneck")
	}
	return strings.Join(remarks, "; ")
}

func (f Figure) columns() (value, target, outcome string) {
	value = f.withUnit(f.Value)
	if f.Target != nil {
		target, outcome = "≥ "+f.withUnit(f.Target.Limit), "MISSED"
		if f.Target.AtMost {
			target = "≤ " + f.withUnit(f.Target.Limit)
		}
		if f.Target.metBy(f.Value) {
			outcome = "met"
		}
	}
	if f.Unmeasured {
		return "-", target, ""
	}
	return value, target, outcome
}

func (f Figure) withUnit(value float64) string {
	if f.Unit == Times {
		return fmt.Sprintf("%.2f%s", value, Times)
	}
	return strings.TrimSpace(number(value) + " " + f.Unit)
}

// number keeps three significant digits, or all of a larger whole part.
func number(value float64) string {
	if math.Abs(value) >= 100 {
		return humanize.Comma(int64(math.Round(value)))
	}
	return fmt.Sprintf("%.3g", value)
}

func micros(value float64) string {
	if value >= 1000 {
		return number(value/1000) + " ms"
	}
	return number(value) + " µs"
}
