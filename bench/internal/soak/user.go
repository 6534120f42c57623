package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/slugring/slugring/bench/internal/links"
	"github.com/slugring/slugring/bench/internal/servers"
)

const (
	// requestTimeout is short, or a paused node would soon hold up every user.
	requestTimeout = 2 * time.Second
	// convergenceLimit is how long after a fault an edit may still be missing from a node.
	convergenceLimit = 30 * time.Second
	// deleted stands for a destination in an entry.
	deleted = "(deleted)"
)

// user makes, visits and changes links of its own, and remembers what it was told.
type user struct {
	*world
	random *rand.Rand
	ledger []*entry

	requests, unanswered, changes int
	broken                        int
	firstBreach                   error
}

// entry is what a user knows of an acknowledged link.
type entry struct {
	slug string
	// current is the destination of the last acknowledged write.
	current string
	// unsure are writes with no answer. Each may take effect at any later time.
	unsure []string
	// earlier are destinations that a node may still show until an edit reaches it.
	earlier []string
}

func (e *entry) mayEndAs(shown string) bool {
	return shown == e.current || slices.Contains(e.unsure, shown)
}

func (e *entry) mayShow(shown string) bool {
	return e.mayEndAs(shown) || slices.Contains(e.earlier, shown)
}

// work sends, of each 200 requests, 20 creates, 3 edits and a delete; the rest are visits.
func (u *user) work(ctx context.Context) {
	for u.pace.Wait(ctx) == nil {
		nodes := *u.nodes.Load()
		node, growing := nodes[u.random.IntN(len(nodes))], time.Now().Before(u.growthEnds)
		u.requests++
		roll := u.random.IntN(200)
		if len(u.ledger) == 0 || roll < 20 && growing {
			u.create(ctx, node, roll%4 == 0)
			continue
		}
		switch link := u.ledger[u.random.IntN(len(u.ledger))]; {
		case roll < 196 || link.mayEndAs(deleted):
			u.visit(ctx, node, link)
		case roll < 199:
			u.change(ctx, node, link, links.Destination(u.random.Uint64()))
		default:
			u.change(ctx, node, link, deleted)
		}
	}
}

// ask returns false if the node did not say what happened.
func (u *user) ask(ctx context.Context, node *url.URL, method, path string, link *servers.Link) (servers.Answer, bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var body []byte
	if link != nil {
		body, _ = json.Marshal(link) // strings always marshal
	}
	answer, err := servers.Client{URL: node, Token: u.token, Transport: u.transport}.Do(ctx, method, path, body)
	if err != nil || answer.Status == http.StatusServiceUnavailable {
		u.unanswered++
		return answer, false
	}
	return answer, true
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
	answer, answered := u.ask(ctx, node, http.MethodPost, "/api/v1/links", &link)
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
	method, body, want := http.MethodPatch, &servers.Link{Destination: destination}, http.StatusOK
	if destination == deleted {
		method, body, want = http.MethodDelete, nil, http.StatusNoContent
	}
	switch answer, answered := u.ask(ctx, node, method, "/api/v1/links/"+link.slug, body); {
	case !answered:
		link.unsure = append(link.unsure, destination)
	case answer.Status == want:
		link.earlier, link.current = append(link.earlier, link.current), destination
		u.changes++
	default:
		u.breach(fmt.Errorf("%s answered %s of %s with %d %s", node, method, link.slug, answer.Status, answer.Body))
	}
}

// shown returns where the node sends a visitor, in an entry's terms.
func (u *user) shown(ctx context.Context, node *url.URL, link *entry) (string, bool) {
	switch answer, answered := u.ask(ctx, node, http.MethodGet, "/"+link.slug, nil); {
	case !answered:
		return "no answer", false
	case answer.Status == http.StatusFound:
		return answer.Location, true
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
	return fmt.Errorf("%s/%s gave %s; it should give %s", node, e.slug, shown, e.current)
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
