package api_test

import (
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func statusWith(n *testcluster.Node, path, token string) int {
	return n.Do(testcluster.Request{Path: path, Token: token}).Status
}

func TestAJoinerWithAnotherAdminTokenStaysOut(t *testing.T) {
	if testing.Short() {
		t.Skip("starts several nodes in turn")
	}
	t.Parallel()
	const current, stray = "the-current-admin-token", "a-stray-admin-token"
	c := testcluster.Start(t, 1)
	member := c.Nodes[0]
	member.Stop()
	member.Flags = append(member.Flags, "--admin-token="+current)
	member.Start()
	member.WaitLog(0, "the cluster's admin token is now this node's")

	joiner := c.NewNode()
	for _, token := range []string{stray, testcluster.AdminToken} { // the second founded the cluster
		logged := len(joiner.Log())
		joiner.Flags = append(joiner.Flags, "--admin-token="+token)
		joiner.Launch()
		joiner.WaitLog(logged, "this node's --admin-token is another, so it stays out")
		if status := statusWith(joiner, "/readyz", ""); status != http.StatusServiceUnavailable {
			t.Errorf("with %s, /readyz answers %d", token, status)
		}
		joiner.Stop()
	}
	if roster := member.Server().Store().Metrics().Roster; roster != 1 {
		t.Errorf("the roster is at number %d", roster)
	}

	joiner.Flags = append(joiner.Flags, "--admin-token="+current)
	joiner.Start()
	follower := c.NewNode("--admin-token=")
	follower.Start()
	for _, n := range c.Nodes {
		if statusWith(n, "/api/v1/cluster", current) != http.StatusOK || statusWith(n, "/api/v1/cluster", stray) != http.StatusUnauthorized {
			t.Errorf("%s does not admit the current token alone", n.Name)
		}
	}
}

func TestFoundersWithTwoAdminTokensFoundNothing(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, 2)
	c.Nodes[1].Flags = append(c.Nodes[1].Flags, "--admin-token=a-stray-admin-token")
	for _, n := range c.Nodes {
		n.Launch()
	}
	for _, n := range c.Nodes {
		n.WaitLog(0, "the founders to have the same --admin-token")
	}
}

func TestARemovedNodeAlwaysExitsWith0AndAReplacedOneWith1(t *testing.T) {
	if testing.Short() {
		t.Skip("runs processes")
	}
	t.Parallel()
	c := testcluster.StartProcesses(t, 3, "--partitions=64", "--replace-after=1s")
	away := c.Nodes[2]
	twin := c.NewNode("--name", away.Name)
	twin.Launch()
	twin.WaitLog(0, "--replace-after")
	away.Stop()
	twin.WaitReady()
	for range 2 {
		logged := len(away.Log())
		away.Launch()
		exit, failed := errors.AsType[*exec.ExitError](away.Wait())
		if !failed || exit.ExitCode() != 1 || !strings.Contains(away.Log()[logged:], "this node was replaced") {
			t.Errorf("the replaced node ended with %v:\n%s", exit, away.Log()[logged:])
		}
	}

	c.WaitStable()
	if err := c.Nodes[0].Admin().RemoveNode(t.Context(), away.Name); err != nil {
		t.Fatal(err)
	}
	if err := twin.Wait(); err != nil {
		t.Errorf("the removed node ended with %v", err)
	}
	logged := len(twin.Log())
	twin.Launch()
	if err, log := twin.Wait(), twin.Log()[logged:]; err != nil || !strings.Contains(log, "was removed") || strings.Contains(log, "msg=ready") {
		t.Errorf("started again, it ended with %v:\n%s", err, log)
	}
}
