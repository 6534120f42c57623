package scale_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// operate runs a command of the real binary as the admin, and wants its exit status and some texts.
func operate(t *testing.T, node *testcluster.Node, command string, status int, texts ...string) string {
	t.Helper()
	run := exec.Command(testcluster.Binary(t), append(strings.Fields(command), "--url", node.URL, "--token", testcluster.AdminToken)...)
	output, _ := run.CombinedOutput() // the status is checked below
	if run.ProcessState.ExitCode() != status {
		t.Fatalf("%s ended with %v: %s", command, run.ProcessState, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			t.Errorf("%s did not say %q: %s", command, text, output)
		}
	}
	return string(output)
}

func createLinks(t *testing.T, admin *client.Client, prefix string, count int) []client.Link {
	links := make([]client.Link, count)
	testcluster.Parallel(count, 8, func(i int) {
		var err error
		if links[i], err = admin.Create(t.Context(), client.Create{Slug: fmt.Sprint(prefix, i), Destination: fmt.Sprint("https://example.com/", prefix, i)}); err != nil {
			t.Error(err)
		}
	})
	return links
}

func TestTwoOfSixAreKilledForGoodAndForcedOut(t *testing.T) {
	cluster := testcluster.StartProcesses(t, 6, "--partitions=256")
	first, survivors := cluster.Nodes[0], cluster.Nodes[:4]
	admin := first.Admin()
	links := createLinks(t, admin, "before-", 300)
	awaitCopies(t, admin, len(links))
	for _, link := range links[:40] {
		first.Do(testcluster.Request{Path: "/" + link.Slug, Header: map[string]string{"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"}})
	}
	testcluster.Eventually(t, func() error {
		top, err := admin.Top(t.Context(), "hour", 100)
		if err == nil && len(top.Links) != 40 {
			err = fmt.Errorf("%d top links", len(top.Links))
		}
		return err
	})
	cluster.Nodes[4].Kill()
	cluster.Nodes[5].Kill()

	// What can be read is still offered, and marked.
	first.Do(testcluster.Request{Path: "/api/v1/links", Token: testcluster.AdminToken}).Expect(t, http.StatusServiceUnavailable)
	for _, order := range []string{client.SortByCreated, client.SortByClicks} {
		page, err := admin.List(t.Context(), client.ListQuery{Limit: 1000, Sort: order, WithClicks: true, AllowPartial: true})
		if whole := len(page.Links) == len(links); err != nil || !page.Partial || len(page.Links) == 0 || order == client.SortByCreated && !whole {
			t.Errorf("by %s: %d links, partial: %v, %v", order, len(page.Links), page.Partial, err)
		}
	}
	operate(t, first, "top --limit=100", 1)
	operate(t, first, "top --limit=100 --partial", 0, "may be missing", "before-")
	file := filepath.Join(t.TempDir(), "links.backup")
	operate(t, first, "backup "+file, 1, "--partial")
	operate(t, first, "backup --partial "+file, 0, "300 links", "this backup is partial")
	operate(t, first, "restore --dry-run "+file, 0, "The partial backup of", "may be incomplete")

	operate(t, first, "cluster remove node5 node6", 1, "of 256 partitions have no majority", "may be lost", "cluster remove node5 node6 --force")
	operate(t, first, "cluster remove node5 --force", 1, "do not answer: node6")
	var forced struct{ Loss client.Loss }
	if err := json.Unmarshal([]byte(operate(t, first, "cluster remove node5 node6 --force --json", 0)), &forced); err != nil || forced.Loss.AtRisk == 0 || forced.Loss.Lost > 0 {
		t.Errorf("the loss is %+v, %v", forced.Loss, err)
	}
	cluster.WaitStable()
	if status := awaitCopies(t, admin, len(links)); len(status.Nodes) != 4 || status.UnavailablePartitions > 0 {
		t.Errorf("afterwards: %+v", status)
	}
	links = append(links, createLinks(t, survivors[3].Admin(), "after-", 100)...)

	// One that returns stops itself, now and at every later start.
	returned := cluster.Nodes[4]
	for range 2 {
		logged := len(returned.Log())
		if returned.Launch(); returned.Wait() == nil || !strings.Contains(returned.Log()[logged:], "written off") {
			t.Errorf("it ended with: %s", returned.Log()[logged:])
		}
	}
	awaitCopies(t, admin, len(links))
	wantAll(t, links, survivors)
	operate(t, first, "restore --dry-run "+returned.Dir, 0, "The directories hold")

	operate(t, first, "cluster change --zone node1=eu --zone node2=us --replicas 4", 0)
	cluster.WaitStable()
	operate(t, first, "cluster status", 0, "Copies of each link: 4", " eu ", " us ")
}

// The admin's token and the keys must outlast the loss of the majority that held them.
func TestOneOfThreeGoesOnAlone(t *testing.T) {
	cluster := testcluster.StartProcesses(t, 3, "--partitions=64")
	survivor := cluster.Nodes[0]
	admin := survivor.Admin()
	key, err := admin.CreateKey(t.Context(), "ci")
	if err != nil {
		t.Fatal(err)
	}
	links := createLinks(t, admin, "kept-", 10)
	awaitCopies(t, admin, len(links))
	cluster.Nodes[1].Kill()
	cluster.Nodes[2].Kill()
	survivor.Stop()
	survivor.Launch()
	testcluster.Eventually(t, func() error { _, err := admin.Cluster(t.Context()); return err })

	operate(t, survivor, "cluster remove node2,node3 --force", 0, "Wrote off node2, node3", "64 of 64 partitions", "hold 10 links", "Keep those nodes stopped")
	cluster.WaitStable()
	wantAll(t, links, cluster.Nodes[:1])
	testcluster.Eventually(t, func() error {
		_, err := survivor.Client(key.Token).Create(t.Context(), client.Create{Destination: "https://example.com/new"})
		return err
	})
	operate(t, survivor, "edit kept-0 --destination https://example.com/edited", 0)
	testcluster.Eventually(t, func() error { return survivor.Leads("kept-0", "https://example.com/edited") })
	operate(t, survivor, "key revoke ci", 0)
	survivor.Do(testcluster.Request{Path: "/api/v1/links", Token: key.Token}).Expect(t, http.StatusUnauthorized)
}
