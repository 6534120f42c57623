package soak

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/slugring/slugring/bench/internal/links"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

const (
	maxLimit = 30
	// openLimits is how many limited links a user has in use, so that some live through each fault.
	openLimits = 8
)

// limitedLink is what a user knows of a link with a visit limit.
type limitedLink struct {
	slug, destination string
	limit             int
	granted           int
	unsure            int // visits with no answer, each of which may have been spent
	ranOut            bool
}

// useLimit visits a limited link on every node at once, or makes one. Once the data has
// stopped growing the links that have run out are kept, and must stay so.
func (u *user) useLimit(ctx context.Context, node *url.URL, team *team, growing bool) {
	if growing && len(u.limited) < openLimits {
		link := &limitedLink{slug: "limited-" + u.nextTeamSlug(), destination: links.Destination(u.random.Uint64()), limit: 1 + u.random.IntN(maxLimit)}
		if u.createOn(ctx, node, team, client.Create{Slug: link.slug, Destination: link.destination, MaxVisits: uint64(link.limit)}) {
			u.limited = append(u.limited, link)
			u.limitedMade++
		}
		return
	}
	if len(u.limited) == 0 {
		return
	}
	i, nodes := u.random.IntN(len(u.limited)), *u.nodes.Load()
	link, answers := u.limited[i], make([]*servers.Answer, len(nodes))
	var visits sync.WaitGroup
	for n, node := range nodes {
		visits.Go(func() {
			if answer, answered := u.send(ctx, node, audiences[0].visit(team.domain, link.slug)); answered {
				answers[n] = &answer
			}
		})
	}
	visits.Wait()
	u.requests += len(nodes)
	unsure, hadRunOut := link.unsure, link.ranOut
	if err := link.judge(answers); err != nil {
		u.breach(fmt.Errorf("%s/%s: %w", team.domain, link.slug, err))
	}
	u.unanswered += link.unsure - unsure
	if link.ranOut && !hadRunOut {
		u.usedUp++
	} else if hadRunOut && growing {
		u.limited = slices.Delete(u.limited, i, i+1)
	}
}

// judge takes the answers to visits that were made together. nil is no answer.
func (l *limitedLink) judge(answers []*servers.Answer) error {
	hadRunOut := l.ranOut
	for _, answer := range answers {
		switch {
		case answer == nil:
			l.unsure++
		case answer.Status == http.StatusGone:
			l.ranOut = true
		case answer.Status == http.StatusFound && answer.Location == l.destination && !hadRunOut:
			l.granted++
		default:
			return fmt.Errorf("after %d of %d visits, one got %d %s", l.granted, l.limit, answer.Status, answer.Location)
		}
	}
	switch {
	case l.granted > l.limit:
		return fmt.Errorf("%d visits were granted, of a limit of %d", l.granted, l.limit)
	case l.ranOut && !hadRunOut && l.granted+l.unsure < l.limit:
		return fmt.Errorf("a limit of %d ran out after %d redirects and %d unanswered visits", l.limit, l.granted, l.unsure)
	}
	return nil
}
