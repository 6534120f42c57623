package shlink_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestShlinksSDKDoesAllThatItOffers(t *testing.T) {
	t.Parallel()
	arguments := []string{"--test-reporter=tap", needClients(t, "sdk.js"), admin}
	for _, n := range testcluster.Start(t, 3, "--country-header=X-Country", "--trusted-proxies=127.0.0.1").Nodes {
		arguments = append(arguments, n.URL)
	}
	output, err := exec.CommandContext(t.Context(), testcluster.Need(t, "node"), arguments...).CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^ok \d+ - no method was left out`).Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}
