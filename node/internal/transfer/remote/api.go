package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxAnswerBytes = 64 << 20
	longestPause   = 5 * time.Second
)

// apiPath matches what users paste after a service's own address.
var apiPath = regexp.MustCompile(`(?:/rest(?:/v\d+(?:/.*)?)?|/yourls-api\.php|/admin(?:/\w+\.php)?|/api/v2(?:/.*)?|/api)?/*$`)

// api calls one service. It follows no redirect, so the token goes to no other host, and none of its errors holds the token.
type api struct {
	Config
	base *url.URL
	http *http.Client
	// answered is false while a mistyped URL is the likelier cause of silence.
	answered   atomic.Bool
	isSlugring atomic.Bool
}

func newAPI(config Config) (*api, error) {
	address := strings.TrimSpace(config.URL)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("with --from, give the service's address in place of a file, such as https://s.example.com")
	}
	base = &url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: apiPath.ReplaceAllString(base.Path, "")}
	return &api{Config: config, base: base, http: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// call is a request. path is escaped, and is below the service's address.
type call struct {
	path   string
	query  url.Values
	form   url.Values // makes it a POST
	header http.Header
}

// failure is why a call brought no answer that could be used.
type failure struct {
	status     int // 0 if there was no whole answer
	text       string
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

// refused reports an answer that says no, and would again.
func refused(err error) bool {
	why, ok := errors.AsType[*failure](err)
	return ok && why.status != 0 && !why.mayPass()
}

func hasStatus(err error, status int) bool {
	why, ok := errors.AsType[*failure](err)
	return ok && why.status == status
}

func (f *failure) mayPass() bool {
	return f.status == 0 || f.status == http.StatusTooManyRequests || f.status == http.StatusRequestTimeout ||
		f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented
}

// get asks with the token in the header that Shlink and Kutt read.
func (a *api) get(ctx context.Context, path string, query url.Values, answer any) error {
	return a.do(ctx, call{path: path, query: query, header: http.Header{"X-Api-Key": {a.Token}}}, answer)
}

// do decodes a call's JSON into answer. It repeats the call while its failure may pass, for RetryFor.
func (a *api) do(ctx context.Context, c call, answer any) error {
	deadline := time.Now().Add(a.RetryFor)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		why := a.try(ctx, c, answer)
		switch {
		case why == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		wait := max(pause, why.retryAfter)
		if !why.mayPass() || !a.answered.Load() || time.Now().Add(wait).After(deadline) {
			if why.retryAfter > 0 {
				why.text += fmt.Sprintf("; it asks for a pause of %v, which a longer --retry-for allows", why.retryAfter)
			}
			why.text = a.hideToken(why.text)
			return why
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// hideToken is for text that the service may have echoed.
func (a *api) hideToken(text string) string {
	const hidden = "[token]"
	quoted := strconv.Quote(a.Token)
	return strings.NewReplacer(a.Token, hidden, url.QueryEscape(a.Token), hidden, url.PathEscape(a.Token), hidden, quoted[1:len(quoted)-1], hidden).Replace(text)
}

func (a *api) try(ctx context.Context, c call, answer any) *failure {
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	shown := a.base.Redacted() + c.path
	response, body, err := a.exchange(ctx, c) //nolint:bodyclose // exchange has read and closed it
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return &failure{text: fmt.Sprintf("%s did not answer within %v; --source-timeout allows it longer", shown, a.Timeout)}
	case err != nil:
		return &failure{text: fmt.Sprintf("no answer from %s: %v", shown, err)}
	case len(body) > maxAnswerBytes:
		return &failure{status: response.StatusCode, text: fmt.Sprintf("the answer of %s is over %d MiB", shown, maxAnswerBytes>>20)}
	case response.StatusCode != http.StatusOK:
		return a.explain(shown, response, body)
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return &failure{status: response.StatusCode, text: fmt.Sprintf("the answer of %s is not the JSON of %s; check the address, and --from. It begins %.80q",
			shown, a.name(), a.hideToken(string(body)))}
	}
	return nil
}

func (a *api) exchange(ctx context.Context, c call) (*http.Response, []byte, error) {
	method, address := http.MethodGet, a.base.String()+c.path
	if c.form != nil {
		method = http.MethodPost
	}
	if len(c.query) > 0 {
		address += "?" + c.query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(c.form.Encode()))
	if err != nil {
		return nil, nil, err
	}
	if request.Header = c.header.Clone(); c.form != nil {
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	}
	request.Header.Set("Accept", "application/json") // or Kutt sends a page
	request.Header.Set("User-Agent", "slugring")
	response, err := a.http.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if a.answered.Store(true); response.Header.Get("Server") == "slugring" {
		a.isSlugring.Store(true)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response, bytes.TrimPrefix(body, []byte("\ufeff")), err // a PHP file that was saved with a byte-order mark prints it
}

func (a *api) explain(shown string, response *http.Response, body []byte) *failure {
	status := response.StatusCode
	why := &failure{status: status, text: fmt.Sprintf("%s answered %d %s", shown, status, http.StatusText(status))}
	var said struct{ Detail, Message, Error string }
	if _ = json.Unmarshal(body, &said); said.Detail+said.Message+said.Error != "" { // a page of a proxy says nothing more
		why.text += fmt.Sprintf(" (%.200q)", a.hideToken(cmp.Or(said.Detail, said.Message, said.Error)))
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 20); err == nil && why.mayPass() {
		why.retryAfter = time.Duration(seconds) * time.Second
	}
	switch target, noTarget := response.Location(); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		why.text = a.name() + " refuses the token: " + why.text + "; check --source-token"
	case status/100 == 3 && noTarget == nil:
		why.text += fmt.Sprintf(", a redirect to %.200q. The token is not sent on; if that is the service, name it as the URL",
			a.hideToken(target.Scheme+"://"+target.Host+target.Path))
	case status == http.StatusNotFound:
		why.text += "; check that the address is that of " + a.name()
	}
	return why
}

// count is a number that a service may send as text, with its digits grouped.
type count uint64

func (c *count) UnmarshalJSON(text []byte) error {
	digits := bytes.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	number, err := strconv.ParseUint(cmp.Or(string(digits), "0"), 10, 63)
	*c = count(number)
	return err
}
