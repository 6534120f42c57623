package web_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// apiExamples runs the API page's commands in a shell, from top to bottom.
func (s scene) apiExamples(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		testcluster.Missing(t, "curl")
	}
	b := newTab(t, s.browser)
	for _, c := range []struct{ token, commands string }{
		{s.newKey(t, "reader"), ".start pre, .operation:not(:has(.purpose .badge)) pre"},
		{testcluster.AdminToken, "pre"},
	} {
		b.open(s.node(0).URL + "/app/docs")
		b.waitVisible(".operation")
		outputs := map[string]string{}
		for _, example := range evaluate[[]struct{ ID, Command string }](b, `[...document.querySelectorAll("`+c.commands+`")]
			.filter(e => !e.matches(".template")).map(e => ({ID: e.closest(".operation")?.id, Command: e.textContent}))`) {
			shell := exec.CommandContext(t.Context(), "sh", "-c", example.Command+" --silent --show-error --fail-with-body --noproxy '*'")
			shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "TOKEN="+c.token)
			output, err := shell.CombinedOutput()
			if err != nil {
				t.Errorf("%s: %v: %.300s", example.Command, err, output)
			}
			outputs[example.ID] = string(output)
		}
		for _, id := range []string{"editLink", "listLinks", "visit"} {
			if !strings.Contains(outputs[id], "https://example.com/another/address") {
				t.Errorf("%s does not show the edited link: %s", id, outputs[id])
			}
		}
	}

	for selector, want := range map[string]string{
		"#tokens": "slugring key create", "#getMetrics summary": "admin only", "#getCluster summary": "admin only",
		"#createLink": "at most 32,000 characters", "#shorten": "It needs destination", "#createBatch": "at most 1,000 items",
		"#createKey": "matching ^[A-Za-z0-9", "#editLink": "If-Matchheader", "#getLink": "ETagheader", "#visit": "Locationheader",
	} {
		if got := evaluate[string](b, `document.querySelector("`+selector+`").textContent`); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q", selector, want)
		}
	}
}
