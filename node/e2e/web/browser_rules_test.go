package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const (
	saveRules   = `#behaviour [type="submit"]`
	runTrial    = `#trial [type="submit"]`
	trialResult = ".trial-result > *"
)

func inRule(number int, selector string) string {
	return fmt.Sprintf(".rules > :nth-child(%d) %s", number, selector)
}

func (b *tab) focusIsOn(selector string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf("document.activeElement.matches(%q)", selector), "true")
}

// expectStored waits until the JSON of a link has each of the texts.
func (o office) expectStored(t *testing.T, slug string, texts ...string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		link, err := o.node(0).Admin().Link(t.Context(), slug)
		var stored strings.Builder
		encoder := json.NewEncoder(&stored)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(link)
		for _, text := range texts {
			if err == nil && !strings.Contains(stored.String(), text) {
				err = fmt.Errorf("%s lacks %s", &stored, text)
			}
		}
		return err
	})
}

func (o office) ruleEditor(t *testing.T) {
	o.node(0).Create(testcluster.AdminToken, client.Create{Slug: "get", Destination: o.site + "/get"})
	b, _ := o.withToken(t, testcluster.AdminToken, "/app/links/get")
	b.click(`[data-action="rules"]`)

	// The first rule is made with the keyboard alone.
	b.click(`[data-add="rule"]`)
	b.press(kb.Enter)
	b.focusIsOn(`[value="ios"]`)
	b.press(" " + strings.Repeat(kb.Tab, 15) + "example.com/ios")
	b.holds(inRule(1, `[inputmode="url"]`), "example.com/ios")

	b.click(`[data-add="rule"]`)
	b.click(inRule(2, `[data-add="language"]`))
	b.choose(inRule(2, "select"), "de")
	b.click(inRule(2, ".picker button"))
	b.see(".chips li", "German")
	b.choose(inRule(2, "select"), "pt-BR")
	b.click(inRule(2, `[data-add="query"]`))
	b.press("?src=qr&ref")
	b.fill(inRule(2, `[inputmode="url"]`), "example.com/poster")

	b.choose(`#trial [name="system"]`, "ios")
	b.choose(`#trial [name="language"]`, "de-AT")
	b.fill(`#trial [name="query"]`, "ref=a&src=qr")
	b.press(kb.Enter)
	b.see(trialResult, "Rule 1 sends this visitor to", "https://example.com/ios")
	b.click(inRule(2, ".up"))
	b.focusIsOn(inRule(1, ".up"))
	b.count(trialResult, 0)
	b.click(runTrial)
	b.see(trialResult, "Rule 1 sends this visitor to", "https://example.com/poster")

	b.click(`[data-add="variant"]`)
	b.press("example.com/b" + kb.Tab + "150")
	b.see(".share", "25%", "75%")
	b.fill(`[name="maxVisits"]`, "1,000")
	b.fill(`[name="password"]`, "sesame")
	b.fill(`[name="fallbackUrl"]`, "example.com/over")
	b.fill(`[name="card.title"]`, "<b>Get</b> it")
	b.choose(`[name="queryMode"]`, "replace")
	b.click(saveRules)
	b.see("#toast", "Saved /get")
	o.expectStored(t, "get", `"rules":[{"if":{"language":["de","pt-BR"],"query":{"ref":"*","src":"qr"}},"destination":"https://example.com/poster"},{"if":{"system":["ios"]}`,
		`"split":[{"destination":"https://example.com/get","weight":50},{"destination":"https://example.com/b","weight":150}]`, `"maxVisits":1000`,
		`"hasPassword":true`, `"fallbackUrl":"https://example.com/over"`, `"card":{"title":"<b>Get</b> it"}`, `"forwardQuery":true`, `"queryMode":"replace"`)
	b.click(runTrial)
	b.see(trialResult, "Rule 1 sends this visitor to", "https://example.com/poster?ref=a&src=qr", "They are asked for the password first.")
	b.checkLayout("rules")

	b.click(saveRules)
	b.see("#toast", "Nothing to save in /get")
	b.click(`[name="unlock"]`)
	b.click(inRule(2, ".drop"))
	b.click(saveRules)
	b.see("#toast", "Saved /get")
	b.click("#lead a")
	b.see(".facts .badge", "Visits left: 1,000 of 1,000", "1 rule", "Split test")

	b.speak("de")
	b.click(`[data-action="rules"]`)
	b.see(".chips li", "Deutsch", "Portugiesisch (Brasilien)")
	b.checkWidths("rules-de")
}

func (o office) rulesInTrouble(t *testing.T) {
	admin := o.node(0).Admin()
	o.node(0).Create(testcluster.AdminToken, client.Create{Slug: "rival", Destination: o.site, Rules: []client.Rule{
		{If: client.Conditions{Browser: []string{"vivaldi"}, Query: map[string]string{"a&b": "1+1"}, After: "2020-01-01T00:00:30Z"}, Destination: o.site + "/kept"},
	}})
	b, front := o.withToken(t, testcluster.AdminToken, "/app/links/rival/rules")
	const errors = "#behaviour .error"
	b.click(`[data-add="rule"]`)
	b.click(saveRules)
	b.see(errors, "Give the rule a condition, and each condition a value.")
	b.click(inRule(2, `[data-add="country"]`))
	b.click(runTrial)
	b.see(errors, "Give this condition a value, or remove it.")
	b.see("#trial .error", "First mend the marked field.")
	b.choose(inRule(2, "select"), "DE")
	b.fill(inRule(2, `[inputmode="url"]`), "example.com/office")
	b.click(saveRules)
	b.waitFor(`document.querySelector('[data-condition="country"] .error').textContent.includes("country")`, "true")
	b.focusIsOn(inRule(2, "select"))
	b.click(inRule(2, `[data-condition="country"] > button`))
	b.click(inRule(2, `[data-add="network"]`))
	b.press("10.0.0.0/8; office" + kb.Enter)
	b.waitFor(`document.querySelector('[data-condition="network"] .error').textContent.includes("office")`, "true")
	b.fill(`[data-condition="network"] input`, "10.0.0.0/8")

	// Another's edit of another field is no conflict, and the form waits for a slow answer.
	_, err := admin.Edit(t.Context(), "rival", client.Edit{FallbackURL: client.Some("example.org")})
	if err != nil {
		t.Fatal(err)
	}
	release := front.hold("PATCH /api/v1/links/rival")
	b.click(saveRules)
	b.waitVisible("#behaviour .groups:disabled")
	release()
	b.holds(`[name="fallbackUrl"]`, "https://example.org")
	o.expectStored(t, "rival", `{"browser":["vivaldi"],"query":{"a&b":"1+1"},"after":"2020-01-01T00:00:30Z"}`, `{"network":["10.0.0.0/8"]}`)

	if _, err := admin.Edit(t.Context(), "rival", client.Edit{MaxVisits: client.Some(new(uint64(5)))}); err != nil {
		t.Fatal(err)
	}
	b.fill(`[name="maxVisits"]`, "7")
	b.press(kb.Enter)
	b.waitFor(`document.querySelector(".save .error").textContent.startsWith("Someone has just changed")`, "true")
	o.expectStored(t, "rival", `"maxVisits":5`)
	b.click(saveRules)
	o.expectStored(t, "rival", `"maxVisits":7`)
}

func (o office) extrasInACreate(t *testing.T) {
	const destination = "#create-destination"
	b, front := newTab(t, o.browser), startProxy(t, o.node(0))
	b.open(front.URL)
	b.click("#extras > summary")
	b.click(".utm summary")
	b.fill(`[name="utm_source"]`, "news & more")
	b.fill(destination, "example.com/a?x=%2F&utm_medium=mail#top")
	b.press(kb.Tab)
	b.holds(`[name="utm_medium"]`, "mail")
	b.fill(`[name="utm_medium"]`, "print")
	b.holds(destination, "example.com/a?x=%2F&utm_medium=print&utm_source=news%20%26%20more#top")
	b.fill(`[name="password"]`, "first")
	b.fill(`[name="maxVisits"]`, "0")
	b.press(kb.Enter)
	b.see("#create .error", "A limit on visits is a whole number from 1.")
	b.fill(`[name="maxVisits"]`, "3")
	b.click("#create details > summary")
	b.fill("#create-slug", "handout")
	b.checkLayout("create-extras")

	// After a lost answer, the one link gets what the form has by then.
	mend := front.loseAnswers("POST /api/v1/links")
	b.press(kb.Enter)
	b.waitFor(`document.querySelector("#create > .error").textContent !== ""`, "true")
	mend()
	b.fill(`[name="password"]`, "second")
	b.fill(`[name="maxVisits"]`, " ")
	b.click(`#extras [type="submit"]`)
	b.see("#recent .badge", "Password")
	b.count("#extras input", 0)
	unlock := testcluster.Request{Method: http.MethodPost, Path: "/handout", Body: "password=second", Header: map[string]string{"Content-Type": "application/x-www-form-urlencoded"}}
	if got := o.node(0).Do(unlock).Location(); got != "https://example.com/a?x=%2F&utm_medium=print&utm_source=news%20%26%20more#top" {
		t.Errorf("the link leads to %q", got)
	}
}

func (o office) qrOptions(t *testing.T) {
	o.node(0).Create(testcluster.AdminToken, client.Create{Slug: "launch", Destination: o.site, StartsAt: "2999-01-01"})
	b, _ := o.withToken(t, testcluster.AdminToken, "/app/links/launch/rules")
	colour := func(name, value string) {
		evaluate[bool](b, fmt.Sprintf(`{ const e = document.querySelector('#qr-options [name=%q]'); e.value = %q; e.dispatchEvent(new Event("change", {bubbles: true})) }`, name, value))
	}
	const corner = `document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1).data`
	b.waitFor(corner, "255,255,255,255")
	colour("background", "#ffeecc")
	b.waitFor(corner, "255,238,204,255")
	colour("color", "#ffff00")
	b.waitVisible("#qr-options .error")
	b.count("#qr-options button", 0)
	colour("color", "#003366")
	b.click(`[name="src"]`)
	b.click(`[name="transparent"]`)
	b.waitFor(corner, "0,0,0,0")
	evaluate[bool](b, `!!(HTMLAnchorElement.prototype.click = function () { window.saved = this.download })`)
	b.click(`[data-format="svg"]`)
	b.waitFor("window.saved", "launch.svg")
	b.waitFor(`performance.getEntriesByType("resource").findLast(({name}) => name.includes("qr.svg")).name.split("?")[1]`, "color=%23003366&background=transparent&src=qr")

	b.click(runTrial)
	b.see(trialResult, "The link has not started, so this visitor is told that it does not exist.")
}
