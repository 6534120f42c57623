package servers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Client calls one node's API, outside any measurement.
type Client struct {
	URL   *url.URL
	Token string
	// Header is added to each request. Its Host, if any, is the host that the request names.
	Header http.Header
	// Transport is nil for the default. Being no http.Client, it follows no redirect.
	Transport http.RoundTripper
}

// Answer is a whole response.
type Answer struct {
	Status   int
	Location string
	Body     []byte
}

// Link is the part of a link that the harness writes and reads.
type Link struct {
	Slug        string `json:"slug,omitempty"`
	Destination string `json:"destination"`
}

// Do sends one request and returns its answer, whatever the status.
func (c Client) Do(ctx context.Context, method, path string, body []byte) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL.String()+path, bytes.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	maps.Copy(request.Header, c.Header)
	request.Host = cmp.Or(c.Header.Get("Host"), request.Host)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	transport := c.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	answer := Answer{Status: response.StatusCode, Location: response.Header.Get("Location")}
	answer.Body, err = io.ReadAll(response.Body)
	return answer, err
}

// errUnavailable is a 503, which is worth trying again.
var errUnavailable = errors.New("503")

// call returns the body of an answer below 400 that comes within limit.
func (c Client) call(ctx context.Context, limit time.Duration, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := c.Do(ctx, method, path, body)
	switch {
	case err != nil:
	case answer.Status == http.StatusServiceUnavailable:
		err = fmt.Errorf("%w %.300s", errUnavailable, bytes.TrimSpace(answer.Body))
	case answer.Status >= http.StatusBadRequest:
		err = fmt.Errorf("%d %.300s", answer.Status, bytes.TrimSpace(answer.Body))
	default:
		return answer.Body, nil
	}
	return nil, fmt.Errorf("%s %s%s: %w", method, c.URL, path, err)
}

const callLimit = time.Minute

func (c Client) probe(ctx context.Context, path string) error {
	_, err := c.call(ctx, callLimit, http.MethodGet, path, nil)
	return err
}

// whole returns nil if the node sees a stable roster of so many live members.
func (c Client) whole(ctx context.Context, members int) error {
	body, err := c.call(ctx, callLimit, http.MethodGet, "/api/v1/cluster", nil)
	if err != nil {
		return err
	}
	var cluster struct {
		Stable bool
		Nodes  []struct{ Alive bool }
	}
	if err := json.Unmarshal(body, &cluster); err != nil {
		return err
	}
	whole := cluster.Stable && len(cluster.Nodes) == members
	for _, node := range cluster.Nodes {
		whole = whole && node.Alive
	}
	if !whole {
		return fmt.Errorf("%s does not see a stable roster of %d live nodes: %s", c.URL, members, body)
	}
	return nil
}

// Metric returns the value of a Prometheus metric that has no labels.
func (c Client) Metric(ctx context.Context, name string) (float64, error) {
	body, err := c.call(ctx, callLimit, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(body)) {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%s/metrics has no %s", c.URL, name)
}

// Profile returns a CPU profile of the coming seconds.
func (c Client) Profile(ctx context.Context, seconds int) ([]byte, error) {
	path := fmt.Sprintf("/debug/pprof/profile?seconds=%d", seconds)
	return c.call(ctx, callLimit+time.Duration(seconds)*time.Second, http.MethodGet, path, nil)
}

// MutexProfile has the node record waits for locks in the coming seconds, and returns as text all that it has recorded.
func (c Client) MutexProfile(ctx context.Context, seconds int) (string, error) {
	path := fmt.Sprintf("/debug/pprof/mutex?seconds=%d", seconds)
	if _, err := c.call(ctx, callLimit+time.Duration(seconds)*time.Second, http.MethodGet, path, nil); err != nil {
		return "", err
	}
	text, err := c.call(ctx, callLimit, http.MethodGet, "/debug/pprof/mutex?debug=1", nil)
	return string(text), err
}
