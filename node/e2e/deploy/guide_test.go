package deploy_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const privateToken = "the-owners-token-from-dot-env"

func TestAStartWithoutDotEnvKeepsThePrivateToken(t *testing.T) {
	s := newStack(t, oneNode+"SLUGRING_ADMIN_TOKEN="+privateToken)
	node, addr := s.container("node1"), s.addr("node1:8080")
	node.start()
	node.waitHealthy()
	node.stop()

	public := readCompose(t, "").Services["node1"].Environment["SLUGRING_ADMIN_TOKEN"]
	node.environment = append(node.environment, "SLUGRING_ADMIN_TOKEN="+public)
	node.start()
	node.waitHealthy()
	waitLog(t, node.process, "must not replace")
	if _, err := (user{token: public}).get(addr, "/api/v1/keys"); err == nil || !strings.Contains(err.Error(), ": 401 ") {
		t.Errorf("the public token gave %v", err)
	}
	// This command has the private token.
	if status := run(t, node.exec("slugring", "cluster", "status")); !strings.Contains(status, "cluster secret published") {
		t.Errorf("the status does not warn of the public secret:\n%s", status)
	}
}

func TestABackupLeavesOneContainerAndEntersAnother(t *testing.T) {
	const destination = "https://example.com/"
	s := newStack(t, oneNode)
	old := s.container("node1")
	old.start()
	old.waitHealthy()
	shortURL := run(t, old.exec("slugring", "shorten", destination))
	backup := run(t, old.exec("slugring", "backup", "-"))
	old.stop()

	empty := s.container("node1")
	empty.start()
	empty.waitHealthy()
	restore := empty.exec("slugring", "restore", "-")
	for _, variable := range empty.environment {
		if dir, found := strings.CutPrefix(variable, "SLUGRING_DATA_DIR="); found {
			restore.Env = append(restore.Env, "TMPDIR="+dir)
		}
	}
	restore.Stdin = strings.NewReader(backup)
	run(t, restore)
	if err := visit(s.addr("node1:8080"), strings.TrimSpace(shortURL), destination, nil); err != nil {
		t.Error(err)
	}
}

func TestScheduledBackupsReachTheHostsDirectory(t *testing.T) {
	host := t.TempDir()
	s := newStack(t, oneNode+"SLUGRING_BACKUP_TO=/backups\nSLUGRING_BACKUPS="+host)
	s.container("node1").start()
	testcluster.Eventually(t, func() error {
		if found, _ := filepath.Glob(host + "/*.backup"); len(found) == 0 {
			return errors.New("the directory has no backup")
		}
		return nil
	})
}
