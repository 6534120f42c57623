package web_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// sendSlowly sends the open dialog while the proxy holds its request back. The dialog must wait, and take no more input.
func (b *tab) sendSlowly(front *proxy, request string) {
	b.t.Helper()
	release := front.hold(request)
	b.click(`#ask-dialog [type="submit"]`)
	b.waitVisible("#ask-dialog form[aria-busy]")
	b.count("#ask-dialog :is(select:enabled, input:read-write)", 0)
	release()
}

// teamsEnd winds a team up in German, where the node's own words would stand out.
func (o office) teamsEnd(t *testing.T) {
	const email, team = "leaver@corp.test", "/api/v1/teams/ending"
	node := o.node(0)
	o.asAdmin(t, http.MethodPost, "/api/v1/teams", `{"name":"ending"}`)
	node.NewUser(client.NewUser{Email: email}, client.Membership{Name: "ending", Role: client.Manager})
	node.Create(testcluster.AdminToken, client.Create{Destination: o.site, Slug: "last", Team: "ending"})
	b, front := o.withToken(t, testcluster.AdminToken, "/app/teams")
	b.speak("de")
	refused := func(field, typed, want string) {
		t.Helper()
		b.fill(`#ask-dialog [name="`+field+`"]`, typed)
		b.press(kb.Enter)
		b.see("#ask-dialog .error", want)
	}

	b.open(front.URL + "/app/keys?team=ending")
	b.click("#keys-create-heading")
	refused("name", "mein Schlüssel", "Verwende nur die Buchstaben a bis z, Ziffern und . _ - @, ohne Leerzeichen.")
	b.fill(`#ask-dialog [name="name"]`, "ending")
	evaluate[chromedp.Void](b, `void (document.querySelector('#ask-dialog [name="expiresAt"]').value = "2999-06-15T12:00")`)
	b.sendSlowly(front, "POST /api/v1/keys")
	b.see("tbody .badge", "Bis 15.06.2999")
	token := b.secret()
	b.waitFor("document.activeElement.id", "keys-create-heading")

	b.open(front.URL + "/app/teams/ending")
	b.click("#members-add-heading")
	refused("email", "Leaver <Leaver@corp.test>", "Diese Person ist schon Mitglied. Ihre Rolle kannst du in der Liste ändern.")
	b.press(kb.Escape)
	b.do("members.role", email)
	b.choose(`#ask-dialog [name="role"]`, "viewer")
	b.sendSlowly(front, "PUT "+team)
	b.see("tbody td[data-label]", "Betrachter")

	b.click("#members-deleteTeam-submit")
	b.click("#ask-dialog .danger")
	b.see("#ask-dialog .error", "Das Team hat noch Links, vielleicht im Papierkorb. Verschiebe sie zuerst oder lösche sie endgültig.")
	o.asAdmin(t, http.MethodPatch, client.LinkPath("last"), `{"team":null}`)
	testcluster.Eventually(t, func() error {
		page, err := node.Admin().List(t.Context(), client.ListQuery{Team: "ending", Limit: 1})
		if err == nil && len(page.Links) > 0 {
			err = errors.New("the index still has the link in the team")
		}
		return err
	})
	b.sendSlowly(front, "DELETE "+team)
	b.waitFor("location.pathname + document.readyState", "/app/teamscomplete")
	node.Do(testcluster.Request{Path: "/api/v1/links", Token: token}).Expect(t, http.StatusUnauthorized)

	b.open(front.URL + "/app/users")
	b.waitFor(`document.querySelector("#team-switcher").textContent.includes("ending")`, "false")
	b.count("#view[aria-busy]", 0)
	b.do("list.manage", email)
	b.do("users.reset", email)
	b.sendSlowly(front, "POST /api/v1/users/")
	b.waitVisible(".secret")
	b.count("#view[aria-busy]", 0)
	b.secret()
	node.SignIn(email, testcluster.Password).Expect(t, http.StatusUnauthorized)
	b.do("list.manage", email)
	b.do("users.delete", email)
	b.sendSlowly(front, "DELETE /api/v1/users/")
	b.count(`[data-name="`+email+`"]`, 0)
}
