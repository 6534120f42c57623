package main

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/bench/internal/report"
)

func TestMain(m *testing.M) {
	if childCommand() != "" {
		main()
	}
	m.Run()
}

// The run includes nginx and etcd where they are installed.
func TestATinyRunMeasuresRealProcesses(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	dir := t.TempDir()
	args := strings.Fields("zipf,unknown https contention create kill counting reports search export --nodes=1,3 --links=200 --rounds=1 --duration=200ms --warmup=20ms --connections=6 --rate=500")
	var out strings.Builder
	if err := run(t.Context(), append(args, "--out", dir), &out, t.Output()); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}

	var results report.Report
	if content, err := os.ReadFile(filepath.Join(dir, "results.json")); err != nil || json.Unmarshal(content, &results) != nil {
		t.Fatalf("results.json: %v\n%s", err, content)
	}
	measured := map[string]report.Measurement{}
	for _, m := range results.Measurements {
		measured[m.Scenario+": "+m.Server] = m
	}
	for _, name := range []string{
		"zipf: empty handler", "zipf: 1 node", "zipf: 3 nodes", "unknown: 1 node",
		"https: 1 node", "contention: 1 node", "create: plain Pebble", "create: 1 node", "create: 3 nodes", "kill: 3 nodes",
	} {
		if m := measured[name]; m.Rate <= 0 || m.P50Micros <= 0 || m.P999Micros < m.P50Micros || m.PeakMemoryBytes < 1<<20 {
			t.Errorf("%s: %+v", name, m)
		}
	}
	for _, want := range []string{"rate, 1 node / empty handler", "≥ 0.90×", "growth of the store", "wrong answers", "with a webhook", "dashboard for a tag", "search / SQLite", "export / backup"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	for _, name := range []string{"rates.svg", "kill.svg"} {
		var svg struct {
			Texts []string `xml:"text"`
		}
		if content, err := os.ReadFile(filepath.Join(dir, name)); err != nil || xml.Unmarshal(content, &svg) != nil || len(svg.Texts) == 0 {
			t.Errorf("%s is no chart: %v", name, err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "scratch*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestBadFlagsNameTheirCause(t *testing.T) {
	t.Setenv("SLUGRING_TOKEN", "")
	for args, want := range map[string]string{
		"zipff":                              `no scenario "zipff"`,
		"--nodes=0":                          "--nodes must be at least 1",
		"--rate=NaN":                         "--rate",
		"--duration=1ns":                     "--duration",
		"--target=127.0.0.1":                 "needs --token",
		"--token=t --target=ftp://127.0.0.1": "not a node's address",
		"--token=t --target=127.0.0.1/x":     "not a node's address",
		"--token=t --target=127.0.0.1 soak":  "without --target",
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", args, err, want)
		}
	}
}
