// Package client calls a slugring node's HTTP API, and holds the API's JSON types.
// A refusal comes back as a *Problem. The package imports only the standard library and its own package code.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	callTimeout     = 2 * time.Minute
	maxProblemBytes = 64 << 10
)

// Client talks to one node as one caller. It never follows a redirect.
type Client struct {
	baseURL, token string
	domain         string // see OnDomain
	http           *http.Client
}

// New returns a client of the node at baseURL, whose scheme is http unless it has one. token may be empty.
func New(baseURL, token string) *Client {
	if strings.HasPrefix(baseURL, ":") {
		baseURL = "127.0.0.1" + baseURL // spelt as for --listen
	}
	if !strings.Contains(baseURL, "://") {
		baseURL = "http://" + baseURL
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &Client{baseURL: strings.TrimRight(baseURL, "/"), token: strings.TrimSpace(token), http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Call sends body as JSON, unless it is nil, and decodes the answer into result, unless that is nil.
// It is for routes that have no method here.
func (c *Client) Call(ctx context.Context, method, path string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return err
		}
	}
	answer, err := c.stream(ctx, method, path, "application/json", &encoded)
	if err != nil {
		return err
	}
	defer answer.Close()
	data, err := io.ReadAll(answer)
	if err == nil && result != nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w; %w", c.baseURL, err, ErrForeignAnswer)
	}
	return nil
}

// stream sends body, which may be nil, and returns the body of a 2xx answer, for
// the caller to close. Only ctx bounds its time.
func (c *Client) stream(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+c.scope(path), body)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrNoAnswer, c.baseURL, err)
	}
	request.Header.Set("Content-Type", contentType)
	if key, ok := ctx.Value(idempotencyKey{}).(string); ok {
		request.Header.Set("Idempotency-Key", key)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w %s: %w", ErrNoAnswer, c.baseURL, failure.Err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

func (c *Client) refusal(response *http.Response) error {
	why := &Problem{}
	err := json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(why)
	why.Status = response.StatusCode
	why.RetryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	if err != nil || why.Detail == "" {
		why.Detail = c.baseURL + " answered " + response.Status
		return fmt.Errorf("%w; %w", why, ErrForeignAnswer)
	}
	return why
}
