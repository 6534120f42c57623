package web_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func (o office) rosterChanges(t *testing.T) {
	o.cluster = testcluster.Start(t, 4)
	link := o.node(0).Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/kept"})
	b, front := o.withToken(t, testcluster.AdminToken, "/app/cluster")
	const submit, failure = `#ask-dialog [type="submit"]`, `#ask-dialog [data-error=""]`
	stable := func(want ...string) {
		t.Helper()
		testcluster.Eventually(t, func() error {
			status, err := o.node(0).Admin().Cluster(context.Background())
			var nodes []string
			for _, node := range status.Nodes {
				nodes = append(nodes, node.Name+"/"+node.Zone)
			}
			if slices.Sort(nodes); err != nil || !status.Stable || !slices.Equal(nodes, want) {
				return fmt.Errorf("nodes %v, stable %t, %w; want %v", nodes, status.Stable, err, want)
			}
			return nil
		})
		b.count(".node", len(want))
	}

	b.click("#cluster-arrange-heading")
	b.click(submit)
	b.see(failure, "Nothing is changed yet.")
	b.fill(`#ask-dialog [name="zone0"]`, " eu ")
	b.checkLayout("cluster-arrange")
	release := front.hold("PATCH /api/v1/cluster")
	b.click(submit)
	b.waitVisible("#ask-dialog [data-waiting]:not(:empty)")
	release()
	b.count("#ask-dialog", 0)
	stable("node1/eu", "node2/", "node3/", "node4/")

	b.click("#cluster-remove-heading")
	b.click(submit)
	b.see(failure, "Choose at least one node.")
	b.click(`#ask-dialog [name="node3"]`)
	mend := front.answer("POST /api/v1/cluster/removals", http.StatusConflict, "application/problem+json", `{"code": "conflict", "detail": "another change is running"}`)
	b.click(submit)
	b.see(failure, "The cluster cannot make this change safely now. (another change is running)")
	mend()
	b.confirm()
	if err := o.node(3).Wait(); err != nil {
		t.Fatal(err)
	}
	stable("node1/eu", "node2/", "node3/")

	o.node(1).Stop()
	o.node(2).Stop()
	b.count(".node.down", 2)
	b.click("#cluster-remove-heading")
	b.click(`#ask-dialog [name="node1"]`)
	b.click(`#ask-dialog [name="node2"]`)
	b.click(submit)
	b.see("#ask-heading", "Write off node2, node3?")
	b.see("#ask-text + .loss", "64 of 64 partitions go on from fewer copies than a majority. Links in those copies: 1.")
	b.click(submit)
	b.see(failure, "Stop them first: until one meets a member, it can confirm changes that are then lost.")
	b.checkLayout("cluster-force")
	b.click(`#ask-dialog [name="stopped"]`)
	b.confirm()
	stable("node1/eu")
	b.count("#cluster-remove-heading", 0)
	if err := o.node(0).Leads(link.Slug, link.Destination); err != nil {
		t.Error(err)
	}
}
