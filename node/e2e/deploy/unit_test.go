package deploy_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestTheUnitIsValid(t *testing.T) {
	t.Parallel()
	analyze := testcluster.Need(t, "systemd-analyze")
	unit := t.TempDir() + "/slugring.service"
	if err := os.WriteFile(unit, []byte(replace(t, read(t, "slugring.service"), "ExecStart=slugring", "ExecStart="+testcluster.Binary(t))), 0o644); err != nil {
		t.Fatal(err)
	}
	// It only warns of a misspelt setting.
	if output, err := exec.Command(analyze, "verify", unit).CombinedOutput(); err != nil || strings.Contains(string(output), "slugring.service") {
		t.Errorf("%v\n%s", err, output)
	}
}
