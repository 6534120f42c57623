package api_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

const announced = "the cluster's admin token is now this node's"

// restartWith adds flags, and returns where the new run's log begins.
func restartWith(n *node, flags ...string) (logStart int) {
	n.Stop()
	logStart, n.Flags = len(n.Log()), slices.Concat(n.Flags, flags)
	n.Start()
	return logStart
}

func admits(n *node, token string) bool {
	return n.Do(request{Path: "/api/v1/cluster", Token: token}).Status == http.StatusOK
}

func TestAChangedAdminTokenRetiresTheFoundingOne(t *testing.T) {
	const changed = "the-second-admin-token"
	c := testcluster.Start(t, 3, "--admin-token=")
	made, err := os.ReadFile(filepath.Join(c.Nodes[0].Dir, server.AdminTokenFile))
	must(t, err)
	founding := strings.TrimSpace(string(made))
	onlyChanged := func(n *node) error {
		if admits(n, founding) || !admits(n, changed) {
			return fmt.Errorf("%s does not admit the changed token alone", n.Name)
		}
		return nil
	}

	first, flags := c.Nodes[0], c.Nodes[0].Flags
	restartWith(first, "--admin-token="+changed)
	for _, n := range c.Nodes {
		testcluster.Eventually(t, func() error { return onlyChanged(n) })
	}

	joiner := c.NewNode()
	joiner.Start()
	must(t, onlyChanged(joiner))
	if _, err := os.Stat(filepath.Join(joiner.Dir, server.AdminTokenFile)); err == nil || !strings.Contains(joiner.Log(), "newest one given") {
		t.Errorf("a joiner points to the retired token: %s", joiner.Log())
	}

	for _, n := range c.Nodes {
		n.Stop()
	}
	first.Flags = flags
	first.Start() // with no majority to ask
	must(t, onlyChanged(first))
	if _, err := os.Stat(filepath.Join(first.Dir, server.AdminTokenFile)); err == nil {
		t.Error("the retired token is still in its file")
	}
}

func TestAStartWithOldFlagsRevivesNoAdminToken(t *testing.T) {
	c := testcluster.Start(t, 3)
	changer, follower := c.Nodes[0], c.Nodes[1]
	restartWith(follower, "--admin-token=")
	tokens := []string{testcluster.AdminToken, "the-second-admin-token", "the-third-admin-token"}
	for _, token := range tokens[1:] {
		changer.WaitLog(restartWith(changer, "--admin-token="+token), announced)
	}
	for _, retired := range tokens[:2] {
		changer.WaitLog(restartWith(changer, "--admin-token="+retired), "that the cluster has replaced")
		testcluster.Eventually(t, func() error {
			if admits(follower, retired) || !admits(follower, tokens[2]) {
				return fmt.Errorf("after a start with %s, the newest token is not the only one", retired)
			}
			return nil
		})
	}
}

func TestAnAdminTokenThatCannotBeAnnouncedIsReported(t *testing.T) {
	n := oneNode(t)
	n.WaitLog(restartWith(n, "--admin-token=the-second-admin-token", "--min-free-disk=1EiB"), "may still accept the former one")
}

func TestAChangedAdminTokenStaysOutOfBackups(t *testing.T) {
	n := oneNode(t)
	n.WaitLog(restartWith(n, "--admin-token=short"), announced)
	if !strings.Contains(n.Log(), "--admin-token is short") {
		t.Errorf("no warning of a short token: %s", n.Log())
	}
	got := n.Do(request{Path: "/api/v1/backup", Token: "short"})
	got.Expect(t, http.StatusOK)
	_, err := archive.Read(strings.NewReader(got.Body), kv.Visitor{Entry: func(entry kv.Entry) error {
		if store.KindOf(entry.Key) == store.AuditEntries { // of this backup
			return nil
		}
		return fmt.Errorf("the backup of an empty cluster holds %q", entry.Key)
	}})
	must(t, err)
}
