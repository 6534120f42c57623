// Package client calls a node's HTTP API. A refusal comes back as a *problem.Problem.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/slugring/slugring/node/internal/problem"
)

const (
	callTimeout     = 2 * time.Minute
	maxProblemBytes = 64 << 10
)

// Client talks to one node as one caller. It never follows a redirect.
type Client struct {
	baseURL, token string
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
	answer, err := c.Stream(ctx, method, path, "application/json", &encoded)
	if err != nil {
		return err
	}
	defer answer.Close()
	data, err := io.ReadAll(answer)
	if err == nil && result != nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w. Check that --url is a slugring node", c.baseURL, err)
	}
	return nil
}

// Stream sends body, which may be nil, and returns the body of a 2xx answer, for
// the caller to close. Only ctx bounds its time.
func (c *Client) Stream(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, body)
	if err != nil {
		return nil, fmt.Errorf("%w. Check --url", err)
	}
	request.Header.Set("Content-Type", contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w. %s", c.baseURL, failure.Err, nextStep(failure.Err))
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

// nextStep says what to do about a request that got no answer.
func nextStep(cause error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return "Use the name on the node's certificate in --url, and make this system trust its issuer"
	}
	if errors.Is(cause, io.EOF) || errors.Is(cause, syscall.ECONNRESET) || errors.Is(cause, http.ErrSchemeMismatch) {
		return "Check that the node runs, and that --url has its scheme, http:// or https://"
	}
	return "Start a node with `slugring serve`, or name one with --url"
}

func (c *Client) refusal(response *http.Response) error {
	why := &problem.Problem{}
	if json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(why) != nil || why.Detail == "" {
		why = problem.New(response.StatusCode, "%s answered %s. Check that --url is a slugring node, with the right scheme", c.baseURL, response.Status)
	}
	why.Status = response.StatusCode
	why.RetryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	return why
}
