// Package node_test keeps node's imports as docs/architecture.md draws them.
package node_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/slugring/slugring/"

// layers are the folders of node/internal. Each may import only those after it.
var layers = []string{"cli", "server", "web", "httpapi", "redirect", "transfer", "stats", "link", "auth", "store", "duration", "refusal", "clock"}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsGoOneWay(t *testing.T) {
	layerOf := func(path string) (layer int, internal bool) {
		rest, internal := strings.CutPrefix(path, module+"node/internal/")
		folder, _, _ := strings.Cut(rest, "/")
		return slices.Index(layers, folder), internal
	}
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...") {
		paths := strings.Fields(line)
		own, _ := layerOf(paths[0])
		if own < 0 {
			t.Errorf("%s is in none of the folders %v", paths[0], layers)
		}
		for _, imported := range paths[1:] {
			if layer, internal := layerOf(imported); internal && layer < own {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

func TestTheClientNeedsOnlyTheStandardLibrary(t *testing.T) {
	for _, path := range list(t, "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "./client") {
		if !strings.HasPrefix(path, module+"node/client") {
			t.Errorf("node/client depends on %s", path)
		}
	}
}
