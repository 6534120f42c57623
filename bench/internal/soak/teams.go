package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/slugring/slugring/bench/internal/links"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

const (
	teamCount = 4
	// spreadLimit is how long a change may take to show on every node, while there is no fault.
	spreadLimit = time.Second

	desktop = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// team has a domain that only it may use. That is only ever a Host header, and is never looked up.
type team struct {
	name, domain   string
	editor, viewer string // tokens
}

// organise gives the cluster what the first release did not have, and then lets the users use it.
func (w *world) organise(ctx context.Context, admin *client.Client) error {
	webhook, err := admin.CreateWebhook(ctx, client.NewWebhook{
		URL: w.receiver.url, Events: []client.EventType{client.LinkCreated, client.LinkUpdated, client.LinkDeleted, client.LinkClicked},
	})
	if err == nil {
		err = w.receiver.trust(webhook.Secret)
	}
	if err != nil {
		return fmt.Errorf("add the webhook: %w", err)
	}
	teams := make([]*team, teamCount)
	for i := range teams {
		if teams[i], err = newTeam(ctx, admin, fmt.Sprint("team", i)); err != nil {
			return fmt.Errorf("add a team: %w", err)
		}
	}
	err = servers.Sleep(ctx, spreadLimit)
	w.teams.Store(&teams)
	return err
}

func newTeam(ctx context.Context, admin *client.Client, name string) (*team, error) {
	t := &team{name: name, domain: name + ".soak.example"}
	if _, err := admin.CreateTeam(ctx, name); err != nil {
		return nil, err
	}
	for role, token := range map[client.Role]*string{client.Editor: &t.editor, client.Viewer: &t.viewer} {
		key, err := admin.IssueKey(ctx, client.NewKey{Name: name + "-" + string(role), Team: name, Role: role})
		if err != nil {
			return nil, err
		}
		*token = key.Token
	}
	_, err := admin.AddDomain(ctx, client.NewDomain{Host: t.domain, Teams: []string{name}})
	return t, err
}

// team returns the user's own team, or the one so many after it. It is nil until there are teams.
func (u *user) team(after int) *team {
	if teams := u.teams.Load(); teams != nil {
		return (*teams)[(u.number+after)%teamCount]
	}
	return nil
}

// audience is a kind of visitor. A team's link sends it to its destination with the mark appended.
type audience struct{ agent, language, query, mark string }

// audiences starts with the one that meets no rule. The last meets all three, so the first rule must win.
var audiences = []audience{
	{desktop, "en-GB, de;q=0.8", "", ""},
	{iPhone, "en", "", "#ios"},
	{desktop, "en;q=0.5, de-AT", "", "#de"},
	{desktop, "en", "?via=mail", "#mail"},
	{iPhone, "de", "?via=mail", "#ios"},
}

func rulesFor(destination string) []client.Rule {
	return []client.Rule{
		{If: client.Conditions{System: []string{"ios"}}, Destination: destination + "#ios"},
		{If: client.Conditions{Language: []string{"de"}}, Destination: destination + "#de"},
		{If: client.Conditions{Query: map[string]string{"via": "mail"}}, Destination: destination + "#mail"},
	}
}

// visit takes an empty host for the default domain.
func (a audience) visit(host, slug string) request {
	header := http.Header{"User-Agent": {a.agent}, "Accept-Language": {a.language}, "Host": {host}}
	return request{method: http.MethodGet, path: "/" + slug + a.query, header: header}
}

// nextTeamSlug gives the users of different teams the same slugs, so that a mix-up of domains shows.
func (u *user) nextTeamSlug() string {
	u.teamSlugs++
	return fmt.Sprintf("shared-%d-%d", u.number/teamCount, u.teamSlugs)
}

// createOn reports whether a link on the team's domain was acknowledged.
func (u *user) createOn(ctx context.Context, node *url.URL, team *team, create client.Create) bool {
	create.Domain = team.domain
	answer, answered := u.ask(ctx, node, request{method: http.MethodPost, path: linksPath, token: team.editor, body: encode(create)})
	var made client.Link
	if answered && (answer.Status != http.StatusCreated || json.Unmarshal(answer.Body, &made) != nil || made.Team != team.name || made.Domain != team.domain) {
		u.breach(fmt.Errorf("%s answered a create of %s with %d %s", node, team.name, answer.Status, answer.Body))
		return false
	}
	return answered
}

func (u *user) createForTeam(ctx context.Context, node *url.URL, team *team) {
	link := &entry{slug: u.nextTeamSlug(), team: team, current: links.Destination(u.random.Uint64())}
	if u.createOn(ctx, node, team, client.Create{Slug: link.slug, Destination: link.current, Rules: rulesFor(link.current)}) {
		u.ledger = append(u.ledger, link)
		u.owe(node, client.LinkCreated, link)
	}
}

// trespass tries to change a team's link, or to use its domain, with a key that may not.
// If one that got no answer took effect, later visits show it.
func (u *user) trespass(ctx context.Context, node *url.URL, link *entry) {
	const forbidden = "https://example.com/forbidden"
	r := request{method: http.MethodPatch, path: link.path(), token: u.team(1).editor, body: encode(servers.Link{Destination: forbidden})}
	switch u.random.IntN(3) {
	case 0:
		r.token = link.team.viewer
	case 1:
		r.method, r.path, r.body = http.MethodPost, linksPath, encode(client.Create{Destination: forbidden, Domain: link.team.domain})
	}
	switch answer, answered := u.ask(ctx, node, r); {
	case !answered:
	case answer.Status == http.StatusForbidden:
		u.refusals++
	default:
		u.breach(fmt.Errorf("%s answered %s %s by the wrong key with %d %s", node, r.method, r.path, answer.Status, answer.Body))
	}
}
