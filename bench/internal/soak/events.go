package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

const (
	deliveryLimit = 2 * time.Minute
	// One delivery in refuseEvery is refused, so that the nodes must send it again.
	refuseEvery = 50
	// lossWindow is how old an event may be that goes with its node's disk.
	lossWindow       = time.Minute
	maxDeliveryBytes = 4 << 20
)

// change is what an event says of a team's link. A delete has no destination.
type change struct {
	event                     client.EventType
	domain, slug, destination string
}

// owedEvent is a change that a node acknowledged, and so must deliver.
type owedEvent struct {
	change
	node string
	at   time.Time
}

func (u *user) owe(node *url.URL, event client.EventType, link *entry) {
	if link.team == nil {
		return
	}
	owed := change{event, link.team.domain, link.slug, link.current}
	if event == client.LinkDeleted {
		owed.destination = ""
	}
	u.owed = append(u.owed, owedEvent{owed, node.Host, time.Now()})
}

// receiver is the webhook's other end, on loopback. It keeps the events of teams' links.
type receiver struct {
	url    string
	server *http.Server

	mu         sync.Mutex
	verifier   *standardwebhooks.Webhook
	deliveries int
	events     int
	changes    map[change]bool
	clicks     map[change]int       // by domain and slug alone
	clickIDs   map[string]bool      // to drop repeats
	writtenOff map[string]time.Time // when each such node was killed
	firstFault error
}

func listenForEvents() (*receiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receiver{
		url: "http://" + listener.Addr().String(), changes: map[change]bool{}, clicks: map[change]int{}, clickIDs: map[string]bool{},
		writtenOff: map[string]time.Time{},
	}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // it ends with close
	return r, nil
}

func (r *receiver) close() { _ = r.server.Close() }

func (r *receiver) trust(secret string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verifier, err = standardwebhooks.NewWebhook(secret)
	return err
}

func (r *receiver) writeOff(node *url.URL) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writtenOff[node.Host] = time.Now()
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(io.LimitReader(request.Body, maxDeliveryBytes))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deliveries++; err != nil || r.verifier == nil || r.deliveries%refuseEvery == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if err := r.accept(body, request.Header); err != nil {
		r.firstFault = cmp.Or(r.firstFault, fmt.Errorf("a bad delivery: %w: %.300s", err, body))
	}
}

func (r *receiver) accept(body []byte, header http.Header) error {
	var delivery struct {
		Events []struct {
			ID   string
			Type client.EventType
			Data struct{ Domain, Slug, Destination string }
		}
	}
	if err := errors.Join(r.verifier.Verify(body, header), json.Unmarshal(body, &delivery)); err != nil {
		return err
	}
	r.events += len(delivery.Events)
	for _, event := range delivery.Events {
		switch data := event.Data; {
		case data.Domain == "" || r.clickIDs[event.ID]:
		case event.Type == client.LinkClicked:
			r.clickIDs[event.ID] = true
			r.clicks[change{domain: data.Domain, slug: data.Slug}]++
		case event.Type == client.LinkDeleted:
			r.changes[change{event.Type, data.Domain, data.Slug, ""}] = true
		default:
			r.changes[change{event.Type, data.Domain, data.Slug, data.Destination}] = true
		}
	}
	return nil
}

// audit waits until the deadline for the events that are owed.
func (r *receiver) audit(ctx context.Context, users []*user, deadline time.Time) ([]report.Figure, error) {
	var wrong int
	err := servers.Retry(ctx, time.Until(deadline), time.Second, func() (err error) {
		wrong, err = r.judge(users)
		return err
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.clicks) == 0 {
		err = errors.Join(err, errors.New("no click on a team's link was delivered"))
	}
	return []report.Figure{
		{Name: "events delivered", Value: float64(r.events), Note: fmt.Sprintf("in %d attempts", r.deliveries)},
		{Name: "events missing or too many", Value: float64(wrong), Target: report.AtMost(0)},
	}, errors.Join(err, r.firstFault)
}

// judge counts the events that are missing or describe no visit, and names the first.
func (r *receiver) judge(users []*user) (wrong int, first error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range users {
		for _, owed := range u.owed {
			killed, isGone := r.writtenOff[owed.node]
			if !r.changes[owed.change] && (!isGone || killed.Sub(owed.at) > lossWindow) {
				wrong++
				first = cmp.Or(first, fmt.Errorf("%s acknowledged %v at %s, and sent no event", owed.node, owed.change, owed.at.Format(time.TimeOnly)))
			}
		}
		for _, link := range u.ledger {
			if link.team == nil {
				continue
			}
			if clicks := r.clicks[change{domain: link.team.domain, slug: link.slug}]; clicks > link.redirects {
				wrong += clicks - link.redirects
				first = cmp.Or(first, fmt.Errorf("%s has %d click events for %d visits", link.path(), clicks, link.redirects))
			}
		}
	}
	return wrong, first
}
