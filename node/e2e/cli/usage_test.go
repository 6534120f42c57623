package cli_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

func TestUsualWaysToAskForHelpAndTheVersion(t *testing.T) {
	for line, want := range map[string]string{
		"": "Usage: slugring <command>", "help": "Usage: slugring <command>", "help key create": "Usage: slugring key create",
		"--version": "slugring ", "--version --json": `"platform"`, "edit --help": `""`,
	} {
		var stdout, stderr strings.Builder
		status := cli.Run(t.Context(), strings.Fields(line), nil, &stdout, &stderr)
		transcript{t, status, stdout.String(), stderr.String()}.expect(0, want)
	}
}

func TestAURLOfOnlyAPortMeansLoopback(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	operator{t, strings.TrimPrefix(node.URL, "http://127.0.0.1"), ""}.run("shorten", "example.com", "--slug=here").expect(0, node.URL+"/here")
}

func TestAMistakeAboutHTTPSIsNamed(t *testing.T) {
	t.Parallel()
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	operator{t, secure.URL, ""}.run("list").expect(1, "trust its issuer")

	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	operator{t, strings.Replace(plain.URL, "http:", "https:", 1), ""}.run("list").expect(1, "has its scheme")
}
