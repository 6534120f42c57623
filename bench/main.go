// Command bench measures slugring beside its baselines. README.md in this folder
// gives the method. It imports nothing of the product, and runs its binary.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/slugring/slugring/bench/internal/baseline"
	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/flood"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/scenario"
	"github.com/slugring/slugring/bench/internal/servers"
)

func main() {
	var err error
	switch childCommand() {
	case baseline.Command:
		err = baseline.Serve(os.Args[2:])
	case flood.Command:
		err = flood.Serve(os.Stdin, os.Stdout)
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err = run(ctx, os.Args[1:], os.Stdout, os.Stderr)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// childCommand returns the job of a process that the harness started from its own binary, or "".
func childCommand() string {
	if len(os.Args) > 1 && (os.Args[1] == baseline.Command || os.Args[1] == flood.Command) {
		return os.Args[1]
	}
	return ""
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	var f flags
	if _, err := kong.Must(&f, kong.Name("bench"), kong.Description(description())).Parse(args); err != nil {
		return err
	}
	scenarios, err := f.scenarios()
	if err != nil {
		return err
	}
	settings, err := f.settings()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.Out, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	// Not the system's temporary folder: that is often in memory, where a sync is free.
	scratch, err := os.MkdirTemp(f.Out, "scratch-")
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return err
	}

	results := &report.Report{Started: time.Now(), Machine: machine(settings.CPUs), Method: f.method()}
	runner := scenario.Runner{Settings: settings, Report: results, Lab: &servers.Lab{
		Scratch: scratch, Kept: cmp.Or(f.Keep, scratch), Binary: f.Binary, FirstRelease: f.FirstRelease, Flags: f.ServerFlag,
		Progress: func(format string, args ...any) {
			fmt.Fprintf(progress, "%4.0fs  %s\n", time.Since(results.Started).Seconds(), fmt.Sprintf(format, args...))
		},
	}}
	runErr := runner.Run(ctx, scenarios)
	results.Print(out)
	if len(f.Scenarios) == 0 && len(f.Target) == 0 {
		fmt.Fprintln(out, "\nThe targets for millions of links take longer: go run ./bench uniform-2m size")
	}
	paths, err := results.Save(f.Out)
	if err == nil {
		fmt.Fprintln(out, "\nWrote", strings.Join(paths, ", "))
	}
	return errors.Join(runErr, err)
}

func machine(available cpus.Set) string {
	model := "processors"
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		model = cmp.Or(info[0].ModelName, model)
	}
	return fmt.Sprintf("%d × %s, %s/%s, %s", len(available), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
