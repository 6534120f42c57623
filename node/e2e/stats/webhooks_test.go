package stats_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var outage = flag.Duration("outage", 0, "how long the webhook's receiver stays down, besides the time that the changes take")

var changes = []client.EventType{client.LinkCreated, client.LinkUpdated, client.LinkDeleted}

// subscriber is a webhook's receiver. It verifies every delivery with the Standard Webhooks project's library.
type subscriber struct {
	t *testing.T
	client.Webhook

	mu       sync.Mutex
	status   int           // that it answers with
	hold     chan struct{} // unless nil, it answers once that is closed
	bodies   map[string]string
	messages map[string]string // the webhook-id that each event came with
	accepted map[string]client.Event
	refused  int
}

func subscribe(t *testing.T, node *testcluster.Node, events ...client.EventType) *subscriber {
	s := &subscriber{t: t, status: http.StatusNoContent, bodies: map[string]string{}, messages: map[string]string{}, accepted: map[string]client.Event{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	webhook, err := node.Admin().CreateWebhook(t.Context(), client.NewWebhook{URL: server.URL + "/hush", Events: events})
	must(t, err)
	s.set(func() { s.Webhook = webhook })
	return s
}

func (s *subscriber) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *subscriber) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // its node was killed
	}
	var hold chan struct{}
	if s.set(func() { hold = s.hold }); hold != nil {
		<-hold
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	verifier, _ := standardwebhooks.NewWebhook(s.Secret)
	var delivery client.Delivery
	if bad, unreadable := verifier.Verify(body, request.Header), json.Unmarshal(body, &delivery); bad != nil || unreadable != nil || len(body) > 100_000 {
		s.t.Errorf("a bad delivery of %d bytes: %v, %v, %.300s", len(body), bad, unreadable, body)
	}
	message := request.Header.Get("webhook-id")
	if before, repeated := s.bodies[message]; repeated && before != string(body) {
		s.t.Errorf("%s came again with another body", message)
	}
	s.bodies[message] = string(body)
	for _, event := range delivery.Events {
		if before, repeated := s.messages[event.ID]; repeated && before != message {
			s.t.Errorf("%s came in %s, and again in %s", event.ID, before, message)
		}
		if s.messages[event.ID] = message; s.status/100 == 2 {
			s.accepted[event.ID] = event
		}
	}
	if s.status/100 != 2 {
		s.refused++
	}
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(s.status)
}

// await returns the events, once that many different ones have been accepted.
func (s *subscriber) await(count int) (events []client.Event) {
	s.t.Helper()
	testcluster.Eventually(s.t, func() error {
		if s.set(func() { events = slices.Collect(maps.Values(s.accepted)) }); len(events) != count {
			return fmt.Errorf("%d events have come, want %d", len(events), count)
		}
		return nil
	})
	slices.SortFunc(events, func(a, b client.Event) int { return a.Time.Compare(b.Time) })
	return events
}

func (s *subscriber) awaitStatus(node *testcluster.Node, holds func(client.Webhook) bool) (webhook client.Webhook) {
	s.t.Helper()
	testcluster.Eventually(s.t, func() (err error) {
		if webhook, err = node.Admin().Webhook(s.t.Context(), s.ID); err != nil || !holds(webhook) {
			return fmt.Errorf("the webhook is %+v, %w", webhook, err)
		}
		return nil
	})
	return webhook
}

func dataOf[Data any](t *testing.T, event client.Event) (data Data) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(event.Data)))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&data))
	return data
}

func TestEveryAcknowledgedChangeArrivesThroughAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	cluster := testcluster.StartProcesses(t, 3, "--partitions=64")
	hook, victim := subscribe(t, cluster.Nodes[0], changes...), cluster.Nodes[1]
	hook.set(func() { hook.status = http.StatusServiceUnavailable })
	back := time.After(*outage)

	var mu sync.Mutex
	acknowledged := map[string]bool{}
	testcluster.Parallel(150, 8, func(i int) {
		if i == 100 {
			victim.Kill()
		}
		slug := fmt.Sprint("link", i)
		for j, change := range []testcluster.Request{
			{Method: http.MethodPost, Path: "/api/v1/links", Body: `{"destination":"https://example.com/","slug":"` + slug + `"}`},
			{Method: http.MethodPatch, Path: client.LinkPath(slug), Body: `{"title":"edited"}`},
			{Method: http.MethodDelete, Path: client.LinkPath(slug)},
		} {
			change.Token = admin
			if answer, err := cluster.Nodes[(i+j)%3].Try(change); err != nil || answer.Status/100 != 2 {
				return
			}
			mu.Lock()
			acknowledged[fmt.Sprint(changes[j], slug)] = true
			mu.Unlock()
		}
	})
	cluster.Restart()
	down := hook.awaitStatus(victim, func(w client.Webhook) bool { return w.Failing && !w.Partial && w.Backlog >= uint64(len(acknowledged)) })
	if len(acknowledged) < 250 || down.LastError != "the receiver answered 503" || down.Secret != "" {
		t.Fatalf("%d changes were acknowledged, and the webhook is %+v", len(acknowledged), down)
	}
	<-back
	hook.set(func() { hook.status = http.StatusOK })
	hook.awaitStatus(victim, func(w client.Webhook) bool { return w.Backlog == 0 && !w.Failing && !w.Partial && w.Dropped == 0 })
	arrived := map[string]bool{}
	for _, event := range hook.await(int(down.Backlog)) {
		change := fmt.Sprint(event.Type, dataOf[client.LinkEvent](t, event).Slug)
		if arrived[change] {
			t.Errorf("%s came with two ids", change)
		}
		arrived[change] = true
		delete(acknowledged, change)
	}
	if len(acknowledged) > 0 {
		t.Errorf("these never arrived: %v", slices.Sorted(maps.Keys(acknowledged)))
	}
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	start := func(t *testing.T, flags ...string) *testcluster.Node {
		t.Parallel()
		return testcluster.Start(t, 1, flags...).Nodes[0]
	}
	t.Run("each change has its event", func(t *testing.T) {
		node := start(t, "--base-url=https://s.example")
		hook, onlyDeletes := subscribe(t, node, changes...), subscribe(t, node, " Link.Deleted")
		for _, change := range [][3]string{
			{http.MethodPost, "links", `{"destination":"https://example.com/","slug":"a","reuse":true}`},
			{http.MethodPost, "links", `{"destination":"https://example.com/","slug":"a","reuse":true}`},
			{http.MethodPost, "bulk", `{"slugs":["a"],"addTags":["x"],"dryRun":true}`},
			{http.MethodPost, "bulk", `{"slugs":["a"],"addTags":["x"]}`},
			{http.MethodDelete, "links/a"}, {http.MethodPost, "links/a/restore"}, {http.MethodDelete, "links/a?purge=true"},
			{http.MethodPost, "batch", `{"links":[{"destination":"https://example.com/","slug":"b","password":"swordfish"}]}`},
		} {
			if got := node.Do(testcluster.Request{Method: change[0], Path: "/api/v1/" + change[1], Body: change[2], Token: admin}); got.Status/100 != 2 {
				t.Fatalf("%v: %s", change, got.Body)
			}
		}
		var got []string
		for _, event := range hook.await(6) {
			link := dataOf[client.LinkEvent](t, event)
			if got = append(got, fmt.Sprint(event.Type, " ", link.Action, " ", link.ShortURL, " ", link.Revision)); strings.Contains(string(event.Data), "swordfish") {
				t.Errorf("an event holds a password: %s", event.Data)
			}
		}
		slices.Sort(got)
		expect(t, "events", strings.ReplaceAll(strings.Join(got, ", "), "https://s.example/", ""),
			"link.created created a 1, link.created created b 1, link.deleted deleted a 3, link.deleted deleted a 5, link.updated edited a 2, link.updated restored a 4")
		onlyDeletes.await(2)
	})
	t.Run("each click has its event, and a slow receiver holds up nothing", func(t *testing.T) {
		node := start(t, "--viral-rate=500")
		hook, alerts, release := subscribe(t, node, client.LinkCreated, client.LinkClicked), subscribe(t, node, client.LinkViral), make(chan struct{})
		hook.set(func() { hook.hold = release })
		create(node, "sale", "ann")
		visitAs(node, `/ann?r="7"\&utm_campaign=%22Ü%22&x=`+"\xff", 1, "Referer", "https://mail.example/inbox")
		visitAs(node, "/ann", 1, "User-Agent", "Googlebot/2.1")
		click(t, "sale", 2000, node)
		hook.awaitStatus(node, func(w client.Webhook) bool { return w.Backlog == 2003 })
		close(release)
		events := hook.await(2003)
		at := slices.IndexFunc(events, func(e client.Event) bool {
			return e.Type == client.LinkClicked && strings.Contains(string(e.Data), `"ann"`)
		})
		if got, want := dataOf[client.ClickEvent](t, events[at]), (client.ClickEvent{
			Slug: "ann", Destination: "https://example.com/ann", Query: `r="7"\&utm_campaign=%22Ü%22&x=` + "\ufffd",
			Referrer: "mail.example", Campaign: `"ü"`, Browser: "Firefox", System: "Linux", Device: "Desktop",
		}); got != want || time.Since(events[at].Time).Abs() > 5*time.Minute {
			t.Errorf("got %+v at %v, want %+v", got, events[at].Time, want)
		}
		if alert := dataOf[client.ViralEvent](t, alerts.await(1)[0]); alert.Slug != "sale" || alert.VisitsPerMinute < 500 {
			t.Errorf("the alert is %+v", alert)
		}
	})
	t.Run("events wait for a day, and a stop keeps them", func(t *testing.T) {
		node := start(t)
		hook := subscribe(t, node, client.LinkCreated, client.LinkClicked)
		hook.set(func() { hook.status = http.StatusFound })
		create(node, "old")
		failing := hook.awaitStatus(node, func(w client.Webhook) bool { return w.Failing })
		if !strings.Contains(failing.LastError, "redirect is not followed") {
			t.Errorf("the last error is %q", failing.LastError)
		}
		node.Do(testcluster.Request{Path: "/metrics", Token: admin}).Expect(t, http.StatusOK,
			`slugring_webhook_backlog_events{webhook="`+hook.ID+`"} 1`, `slugring_webhook_failing{webhook="`+hook.ID+`"} 1`,
			`slugring_webhook_dropped_events_total{webhook="`+hook.ID+`"} 0`)
		node.Clock.Advance(25 * time.Hour)
		hook.awaitStatus(node, func(w client.Webhook) bool { return w.Dropped == 1 && w.Backlog == 0 })
		create(node, "new")
		visitAs(node, "/new", 1)
		node.Stop()
		hook.set(func() { hook.status = http.StatusOK })
		node.Start()
		for _, event := range hook.await(2) {
			if !strings.Contains(string(event.Data), `"slug":"new"`) {
				t.Errorf("got %s", event.Data)
			}
		}
		if strings.Contains(node.Log(), "hush") || strings.Contains(node.Log(), hook.Secret) {
			t.Error("the log holds the webhook's path or secret")
		}
	})
	t.Run("commands", func(t *testing.T) {
		node := start(t)
		hook := subscribe(t, node, client.LinkCreated)
		run := func(want string, args ...string) {
			t.Helper()
			if got := strings.Join(strings.Fields(command(t, node, append([]string{"webhook"}, args...)...)), " "); !strings.Contains(got, want) {
				t.Errorf("webhook %v lacks %q: %s", args, want, got)
			}
		}
		run("answered 204", "test", hook.ID)
		run("paused", "edit", hook.ID, "--pause", "--description", "CRM")
		create(node, "a")
		run(hook.ID+" paused 1 0 0 link.created", "list")
		secret := strings.TrimSpace(command(t, node, "webhook", "rotate", hook.ID))
		run(`"paused": false`, "edit", hook.ID, "--resume", "--json")
		hook.await(2) // by the old secret
		hook.set(func() { hook.Secret, hook.status = secret, http.StatusGone })
		trial, err := node.Admin().TestWebhook(t.Context(), hook.ID)
		expect(t, "a failed test", []any{trial.Delivered, trial.Status, trial.Error, err}, "[false 410 the receiver answered 410 <nil>]")

		create(node, "b")
		run("Removed", "remove", hook.ID)
		testcluster.Eventually(t, func() (left error) {
			must(t, node.Server().Store().EachLocal("outbox/", "", func(name string, _ []byte) bool {
				left = fmt.Errorf("the outbox still holds %q", name)
				return false
			}))
			return left
		})
		run("whsec_", "add", hook.URL, "--event", "link.viral,link.deleted")
		for body, cause := range map[string]string{
			`{"url":"hooks.example.com","events":["link.viral"]}`: "https://", `{"url":"file:///etc/hosts","events":["link.viral"]}`: "https://",
			`{"url":"https://hooks.example.com"}`: "one or more", `{"url":"https://hooks.example.com","events":["link.click"]}`: "link.click",
			`{"url":"https://hooks.example.com","events":["link.viral"],"secret":"x"}`: "secret",
		} {
			node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/webhooks", Token: admin, Body: body}).Expect(t, http.StatusBadRequest, cause)
		}
	})
}

func TestAnAnonymousChangeHasTheAuthorThatItsHistoryHas(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	receiver := subscribe(t, node, client.LinkCreated)
	node.Create("", client.Create{Destination: "https://example.com/"})
	if by := dataOf[client.LinkEvent](t, receiver.await(1)[0]).By; by != "anonymous" {
		t.Errorf("the link was made by %q", by)
	}
}

func TestARenamedLinkHasItsNewSlugInEventsAndVisits(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1, "--viral-rate=2").Nodes[0]
	hook := subscribe(t, node, client.LinkClicked, client.LinkViral)
	node.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/sale", Slug: "old"})
	_, err := node.Admin().Rename(t.Context(), "old", "new")
	must(t, err)
	for _, slug := range []string{"old", "new"} {
		node.Do(testcluster.Request{Method: http.MethodGet, Path: "/" + slug, Header: map[string]string{"User-Agent": "curl/8.5.0"}}).Expect(t, http.StatusFound)
	}
	for _, event := range hook.await(3) {
		if !strings.Contains(string(event.Data), `"slug":"new"`) {
			t.Errorf("%s has %s", event.Type, event.Data)
		}
	}
	testcluster.Eventually(t, func() error {
		rows := node.Do(testcluster.Request{Method: http.MethodGet, Path: "/api/v1/links/new/visits", Token: testcluster.AdminToken})
		if strings.Count(rows.Body, `"slug":"new"`) != 2 {
			return fmt.Errorf("the visits are %s", rows.Body)
		}
		return nil
	})
}
