package cli_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

func TestHealthSaysWhyANodeIsNotReady(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 0)
	first, second := cluster.NewNode("--bootstrap-expect=2"), cluster.NewNode("--bootstrap-expect=2")
	port := first.URL[strings.LastIndexByte(first.URL, ':'):]
	expect := func(wantStatus int, want string, flags ...string) {
		t.Helper()
		var output strings.Builder
		status := cli.Run(t.Context(), append([]string{"health"}, flags...), nil, &output, &output)
		if status != wantStatus || !strings.Contains(output.String(), want) {
			t.Errorf("health %v: status %d, %q; want %d, %q", flags, status, &output, wantStatus, want)
		}
	}
	expect(1, "use an address such as", "--listen", port[1:])
	expect(1, "no answer from http://127.0.0.1"+port, "--listen", port)
	first.Launch()
	expect(1, "has not joined", "--listen", "0.0.0.0"+port)
	second.Launch()
	expect(0, "ready", "--listen", port, "--wait=1m")
	first.Server().Drain()
	expect(1, "stopping", "--listen", port)
}

func TestVersionIsPrintedForPeopleAndScripts(t *testing.T) {
	var text, document strings.Builder
	cli.Run(t.Context(), []string{"version"}, nil, &text, &text)
	cli.Run(t.Context(), []string{"version", "--json"}, nil, &document, &document)
	var build struct{ Version, Go, Platform string }
	if err := json.Unmarshal([]byte(document.String()), &build); err != nil || build.Version == "" || build.Go != runtime.Version() {
		t.Fatalf("%s: %v", &document, err)
	}
	if want := strings.Join([]string{"slugring", build.Version, build.Go, build.Platform}, " ") + "\n"; text.String() != want {
		t.Errorf("got %q, want %q", &text, want)
	}
}
