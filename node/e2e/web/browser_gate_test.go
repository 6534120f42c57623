package web_test

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// gates shows that both forms, with no JavaScript, lead on to another origin.
func (w world) gates(t *testing.T) {
	n := w.node(1)
	n.Create(testcluster.AdminToken, client.Create{Slug: "locked", Destination: w.site + "/locked", Password: "grüne Wiese", RedirectStatus: 307})
	n.Create(testcluster.AdminToken, client.Create{Slug: "ticket", Destination: w.site + "/ticket", MaxVisits: 1, Card: client.Card{Title: "Your <b>ticket</b>", Description: "Saturday, row 4"}})
	b := newTab(t, w.browser)
	command(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})

	b.open(n.URL + "/locked")
	b.fill(`[name="password"]`, "wrong")
	b.press(kb.Enter)
	b.see("#refusal", "The password is wrong.")
	b.checkWidths("password")
	b.fill(`[name="password"]`, "grüne Wiese")
	b.press(kb.Enter)
	b.see("h1", "Arrived at /locked")

	b.open(n.URL + "/ticket+")
	b.waitVisible("#hidden")
	command(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "MailScanner/1.0"})
	b.click("#continue")
	b.see("h1", "Your <b>ticket</b>")
	b.checkWidths("button")
	b.click(`[name="open"]`)
	b.see("h1", "Arrived at /ticket")
	b.open(n.URL + "/ticket")
	b.see("h1", "This link has expired")
}
