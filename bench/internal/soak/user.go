package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/links"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

const (
	// requestTimeout is short, or a paused node would soon hold up every user.
	requestTimeout = 2 * time.Second
	// convergenceLimit is how long after a fault an edit may still be missing from a node.
	convergenceLimit = 30 * time.Second
	// deleted stands for a destination in an entry.
	deleted = "(deleted)"

	linksPath = "/api/v1/links"
)

// user makes, visits and changes links of its own, and remembers what it was told.
type user struct {
	*world
	number int
	random *rand.Rand
	ledger []*entry
	// limited are its links that have a visit limit, and may not have run out.
	limited []*limitedLink
	// owed are the events of its acknowledged writes to teams' links.
	owed []owedEvent

	requests, unanswered, changes int
	teamSlugs, refusals           int
	limitedMade, usedUp           int
	broken                        int
	firstBreach                   error
}

// entry is what a user knows of an acknowledged link.
type entry struct {
	slug string
	// team is nil for a plain link of the admin's. A team's is on its domain, and has rules.
	team *team
	// redirects are the visits that were, or may have been, redirected.
	redirects int
	// current is the destination of the last acknowledged write.
	current string
	// unsure are writes with no answer. Each may take effect at any later time.
	unsure []string
	// earlier are destinations that a node may still show until an edit reaches it.
	earlier []string
}

// path returns that of the link's resource.
func (e *entry) path() string {
	if e.team == nil {
		return client.LinkPath(e.slug)
	}
	return client.LinkPath(e.slug) + "?domain=" + e.team.domain
}

func (e *entry) mayEndAs(shown string) bool {
	return shown == e.current || slices.Contains(e.unsure, shown)
}

func (e *entry) mayShow(shown string) bool {
	return e.mayEndAs(shown) || slices.Contains(e.earlier, shown)
}

// work sends, of each 200 requests, 20 creates, 3 edits and a delete; the rest are visits. Once there
// are teams, half of the creates are a team's, 6 steps go to links with a limit, and one tries the wrong key.
func (u *user) work(ctx context.Context) {
	for u.pace.Wait(ctx) == nil {
		nodes := *u.nodes.Load()
		node, growing, team := nodes[u.random.IntN(len(nodes))], !u.grown.Load(), u.team(0)
		roll := u.random.IntN(200)
		switch {
		case len(u.ledger) == 0 || roll < 20 && growing && (team == nil || roll < 10):
			u.create(ctx, node, roll%4 == 0)
			continue
		case roll < 20 && growing:
			u.createForTeam(ctx, node, team)
			continue
		case roll >= 20 && roll < 26 && team != nil:
			u.useLimit(ctx, node, team, growing)
			continue
		}
		switch link := u.ledger[u.random.IntN(len(u.ledger))]; {
		case roll == 26 && link.team != nil && !link.mayEndAs(deleted):
			u.trespass(ctx, node, link)
		case roll < 196 || link.mayEndAs(deleted):
			u.visit(ctx, node, link)
		case roll < 199:
			u.change(ctx, node, link, links.Destination(u.random.Uint64()))
		default:
			u.change(ctx, node, link, deleted)
		}
	}
}

// request is what a user sends. The token and the header may be left out.
type request struct {
	method, path, token string
	header              http.Header
	body                []byte
}

// encode is for the client's types, which always marshal.
func encode[Body client.Create | client.Edit | servers.Link](body Body) []byte {
	encoded, _ := json.Marshal(body)
	return encoded
}

// send returns false if the node did not say what happened.
func (w *world) send(ctx context.Context, node *url.URL, r request) (servers.Answer, bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := servers.Client{URL: node, Token: r.token, Header: r.header, Transport: w.transport}.Do(ctx, r.method, r.path, r.body)
	return answer, err == nil && answer.Status != http.StatusServiceUnavailable
}

// ask is send that keeps count.
func (u *user) ask(ctx context.Context, node *url.URL, r request) (servers.Answer, bool) {
	answer, answered := u.send(ctx, node, r)
	if u.requests++; !answered {
		u.unanswered++
	}
	return answer, answered
}

func (u *user) breach(err error) {
	if u.broken++; u.firstBreach == nil {
		u.firstBreach = err
	}
}

func (u *user) create(ctx context.Context, node *url.URL, custom bool) {
	link := servers.Link{Destination: links.Destination(u.random.Uint64())}
	if custom {
		link.Slug = fmt.Sprintf("custom-%x", u.random.Uint64())
	}
	answer, answered := u.ask(ctx, node, request{method: http.MethodPost, path: linksPath, token: u.token, body: encode(link)})
	if !answered {
		return
	}
	var made servers.Link
	if answer.Status != http.StatusCreated || json.Unmarshal(answer.Body, &made) != nil || made.Slug == "" {
		u.breach(fmt.Errorf("%s answered a create with %d %s", node, answer.Status, answer.Body))
		return
	}
	u.ledger = append(u.ledger, &entry{slug: made.Slug, current: link.Destination})
}

func (u *user) change(ctx context.Context, node *url.URL, link *entry, destination string) {
	r := request{method: http.MethodPatch, path: link.path(), token: u.token, body: encode(servers.Link{Destination: destination})}
	want, event := http.StatusOK, client.LinkUpdated
	if link.team != nil {
		r.token, r.body = link.team.editor, encode(client.Edit{Destination: client.Some(destination), Rules: client.Some(rulesFor(destination))})
	}
	if destination == deleted {
		r.method, r.body, want, event = http.MethodDelete, nil, http.StatusNoContent, client.LinkDeleted
	}
	switch answer, answered := u.ask(ctx, node, r); {
	case !answered:
		link.unsure = append(link.unsure, destination)
	case answer.Status == want:
		link.earlier, link.current = append(link.earlier, link.current), destination
		u.changes++
		u.owe(node, event, link)
	default:
		u.breach(fmt.Errorf("%s answered %s of %s with %d %s", node, r.method, r.path, answer.Status, answer.Body))
	}
}

// shown returns where the node sends a visitor, in an entry's terms.
func (u *user) shown(ctx context.Context, node *url.URL, link *entry) (string, bool) {
	visitor, host := audiences[0], ""
	if link.team != nil {
		visitor, host = audiences[u.random.IntN(len(audiences))], link.team.domain
	}
	switch answer, answered := u.ask(ctx, node, visitor.visit(host, link.slug)); {
	case !answered:
		link.redirects++
		return "no answer", false
	case answer.Status == http.StatusFound:
		link.redirects++
		if destination, fits := strings.CutSuffix(answer.Location, visitor.mark); fits {
			return destination, true
		}
		return answer.Location + " to a visitor of the rule " + visitor.mark, true
	case answer.Status == http.StatusGone:
		return deleted, true
	default:
		return fmt.Sprint("status ", answer.Status), true
	}
}

func (u *user) visit(ctx context.Context, node *url.URL, link *entry) {
	if shown, answered := u.shown(ctx, node, link); answered && !link.mayShow(shown) {
		u.breach(link.mismatch(node, shown))
	}
}

func (e *entry) mismatch(node *url.URL, shown string) error {
	return fmt.Errorf("%s: the link %s gave %s; it should give %s", node, e.path(), shown, e.current)
}

// checkAll visits every link on every node. Until the deadline, a node that is
// behind or silent is asked again.
func (u *user) checkAll(ctx context.Context, deadline time.Time) error {
	for _, link := range u.ledger {
		for _, node := range *u.nodes.Load() {
			shown, answered := u.shown(ctx, node, link)
			for !link.mayEndAs(shown) && (!answered || link.mayShow(shown)) && time.Now().Before(deadline) {
				if err := servers.Sleep(ctx, 200*time.Millisecond); err != nil {
					return err
				}
				shown, answered = u.shown(ctx, node, link)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if !link.mayEndAs(shown) {
				u.breach(link.mismatch(node, shown))
			}
		}
	}
	return nil
}
