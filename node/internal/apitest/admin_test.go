package apitest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/archive"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/testcluster"
)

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
	first.Stop()
	first.Flags = append(slices.Clone(flags), "--admin-token="+changed)
	first.Start()
	for _, n := range c.Nodes {
		testcluster.Eventually(t, func() error { return onlyChanged(n) })
	}

	joiner := c.NewNode()
	joiner.Start()
	must(t, onlyChanged(joiner))
	if _, err := os.Stat(filepath.Join(joiner.Dir, server.AdminTokenFile)); err == nil || !strings.Contains(joiner.Log(), "last given") {
		t.Errorf("a joiner points to the retired token: %s", joiner.Log())
	}

	for _, n := range c.Nodes {
		n.Stop()
	}
	first.Flags = flags
	first.Start() // with no majority to ask
	must(t, onlyChanged(first))
}

func TestAChangedAdminTokenStaysOutOfBackups(t *testing.T) {
	n := oneNode(t)
	n.Stop()
	n.Flags = append(n.Flags, "--admin-token=short")
	n.Start()
	testcluster.Eventually(t, func() error {
		if !strings.Contains(n.Log(), "is now this node's") {
			return errors.New("the token is not announced")
		}
		return nil
	})
	if !strings.Contains(n.Log(), "--admin-token is short") {
		t.Errorf("no warning of a short token: %s", n.Log())
	}
	got := n.Do(request{Path: "/api/v1/backup", Token: "short"})
	got.Expect(t, http.StatusOK)
	_, err := archive.Read(strings.NewReader(got.Body), kv.Visitor{Entry: func(entry kv.Entry) error {
		return fmt.Errorf("the backup of an empty cluster holds %q", entry.Key)
	}})
	must(t, err)
}
