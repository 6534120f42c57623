package testcluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
)

// Request is an HTTP request to a node. Only Path is needed.
type Request struct {
	Method, Path, Token, Body string
	Session                   string // for the cookie
	Header                    map[string]string
}

// Answer is a node's whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Location returns where a redirect leads.
func (a Answer) Location() string { return a.Header.Get("Location") }

// Decode reads the body as JSON.
func (a Answer) Decode(t testing.TB, document any) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.Body), document); err != nil {
		t.Errorf("decode the %d answer %q: %v", a.Status, a.Body, err)
	}
}

// Try sends a request, and never follows a redirect.
func (n *Node) Try(r Request) (Answer, error) {
	request, err := http.NewRequest(cmp.Or(r.Method, http.MethodGet), n.URL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return Answer{}, err
	}
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	if r.Session != "" {
		request.Header.Set("Cookie", route.SessionCookie+"="+r.Session)
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(r.Header["Host"], request.Host)
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Answer{response.StatusCode, response.Header, string(body)}, err
}

// Do is Try that marks the test as failed if no answer comes. Any goroutine may call it.
func (n *Node) Do(r Request) Answer {
	n.cluster.t.Helper()
	answer, err := n.Try(r)
	if err != nil {
		n.cluster.t.Errorf("%s %s on %s: %v", r.Method, r.Path, n.Name, err)
	}
	return answer
}

// Visit asks for a short link.
func (n *Node) Visit(slug string) Answer {
	n.cluster.t.Helper()
	return n.Do(Request{Path: link.Name{Slug: slug}.ShortURL("")})
}

// Create makes a link, or ends the test. token may be empty.
func (n *Node) Create(token string, create client.Create) client.Link {
	t := n.cluster.t
	t.Helper()
	body, _ := json.Marshal(create) // no field can fail
	answer := n.Do(Request{Method: http.MethodPost, Path: "/api/v1/links", Token: token, Body: string(body)})
	if answer.Status/100 != 2 {
		t.Fatalf("create %s on %s: %d %s", body, n.Name, answer.Status, answer.Body)
	}
	var link client.Link
	answer.Decode(t, &link)
	return link
}

// Expect marks the test as failed unless the answer has the status, and its body each of the texts.
func (a Answer) Expect(t testing.TB, status int, texts ...string) Answer {
	t.Helper()
	if a.Status != status {
		t.Errorf("got %d %.300s, want %d", a.Status, a.Body, status)
		return a
	}
	for _, text := range texts {
		if !strings.Contains(a.Body, text) {
			t.Errorf("the %d answer %.300s lacks %q", a.Status, a.Body, text)
		}
	}
	return a
}

// Leads returns an error unless a visit to slug is redirected to destination.
func (n *Node) Leads(slug, destination string) error {
	answer, err := n.Try(Request{Path: link.Name{Slug: slug}.ShortURL("")})
	if err == nil && (answer.Status/100 != 3 || answer.Location() != destination) {
		err = fmt.Errorf("/%s on %s: got %d %.200q %s, want a redirect to %.200q", slug, n.Name, answer.Status, answer.Location(), answer.Body, destination)
	}
	return err
}

// Answers returns an error unless a visit to slug gets the status.
func (n *Node) Answers(slug string, status int) error {
	answer, err := n.Try(Request{Path: link.Name{Slug: slug}.ShortURL("")})
	if err == nil && answer.Status != status {
		err = fmt.Errorf("/%s on %s: got %d, want %d", slug, n.Name, answer.Status, status)
	}
	return err
}

// Each returns the errors of check on every running node.
func (c *Cluster) Each(check func(*Node) error) (err error) {
	for _, n := range c.Nodes {
		if n.Running() {
			err = errors.Join(err, check(n))
		}
	}
	return err
}
