package web_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/httpapi/route"
)

func (w world) withoutJavaScript(t *testing.T) {
	b := newTab(t, w.browser)
	command(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(w.node(2).URL)
	b.fill("#create-destination", w.site+"/plain")
	b.click("#create summary")
	b.fill("#create-slug", "plain")
	b.press(kb.Enter)
	b.see("#result-url", w.node(2).URL+"/plain")
	b.waitVisible("#result-token")
	b.checkWidths("home-no-script") // axe-core is a script
	b.click("#result-url")
	b.see("h1", "Arrived at /plain")
}

func (w world) german(t *testing.T) {
	b := newTab(t, w.browser)
	b.speak("de-AT,de,en")
	b.open(w.node(0).URL)
	b.see(`#create [type="submit"]`, "Kürzen")
	b.fill("#create-destination", w.site)
	b.press(kb.Enter)
	b.click("#result-stats")
	b.see(".chart-empty", "Keine Klicks in diesem Zeitraum")
	b.checkLayout("link-german")
}

// homePageWeight counts bytes as they are before compression.
func (w world) homePageWeight(t *testing.T) {
	b := newTab(t, w.browser)
	b.open(w.node(0).URL)
	b.waitVisible("#sign-in")
	var plain, sent int
	for _, file := range evaluate[[]struct {
		Name                             string
		DecodedBodySize, EncodedBodySize int
	}](b, `performance.getEntries().filter(entry => "decodedBodySize" in entry).map(entry => entry.toJSON())`) {
		if !strings.HasPrefix(file.Name, w.node(0).URL+"/") {
			t.Errorf("the page loads %s", file.Name)
		}
		plain, sent = plain+file.DecodedBodySize, sent+file.EncodedBodySize
	}
	t.Logf("%d bytes, %d as sent", plain, sent)
	if sent == 0 || plain >= 100_000 {
		t.Errorf("the home page has %d bytes", plain)
	}
}

func (w world) apiReference(t *testing.T) {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	w.node(0).Do(testcluster.Request{Path: "/openapi.json"}).Decode(t, &document)
	operations := 0
	for _, item := range document.Paths {
		delete(item, "parameters")
		operations += len(item)
	}
	b := newTab(t, w.browser)
	b.open(w.node(0).URL + "/app/docs#createLink")
	b.count(".operation", operations)
	b.waitFor(`document.querySelector("#createLink[open] pre").textContent.split(" \\\n")[0]`, "curl -X POST '"+w.node(0).URL+"/api/v1/links'")
	b.waitFor(`/undefined|\[object/.test(document.querySelector("#view").textContent)`, "false")
	b.checkLayout("docs")
}

// transfer gives the page a made-up status, since a small cluster's real transfer ends between two of its looks.
func (w world) transfer(t *testing.T) {
	b := newTab(t, w.browser)
	b.open(w.node(0).URL + "/app/cluster")
	status := route.EncodeJSON(client.Cluster{Roster: 2, Replicas: 3, Partitions: 4096, Nodes: []client.Node{
		{Name: "old", State: "leaving", Alive: true, Share: 1},
		{Name: "new", State: "joining", Alive: true, Share: 1, Transfer: &client.Transfer{Copied: 1024, Total: 4096}},
	}, Health: &client.Health{Verdict: client.Warning, Findings: []client.Finding{{Code: "roster_changing"}}}})
	evaluate[chromedp.Void](b, fmt.Sprintf("void (window.fetch = async () => Response.json(%s))", status))
	b.signIn(testcluster.AdminToken)
	b.see(".health h2", "Moving data")
	b.see(".node .badge", "Leaving", "Joining")
	b.see(".transfer .pair :last-child", "1,024 of 4,096")
	b.checkLayout("cluster-transfer")
}

func (w world) clusterPage(t *testing.T) {
	b := newTab(t, w.browser)
	b.open(w.node(0).URL + "/app/cluster")
	b.see(".state h2", "For the admin")
	b.signIn(testcluster.AdminToken)
	b.see(".health h2", "All nodes are up")
	b.see(".node h2", w.node(0).Name, w.node(1).Name, w.node(2).Name)
	b.see(".share .pair :last-child", "100%", "100%", "100%")

	w.cluster.Add("--zone=north")
	b.count(".node", 4)
	b.see(".health h2", "All nodes are up")
	b.waitFor(`document.querySelector(".nodes").textContent.includes("Zonenorth")`, "true")
	b.checkLayout("cluster")

	w.node(1).Stop()
	b.see(".health h2", "1 node is down")
	b.see(".node.down h2", w.node(1).Name)

	w.node(0).Stop()
	b.see(".stale", "This is no longer up to date. The server did not answer. Check your connection.")
	b.see(".health.bad h2", "The cluster’s state is unknown")
	b.count(".node", 4)
	b.count(".node .good", 0)
	b.checkLayout("cluster-down")
}
