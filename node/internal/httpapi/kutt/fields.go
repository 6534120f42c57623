package kutt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// fields is what a body sets, as text. A null is empty.
type fields map[string]string

var fieldNames = []string{keyParameter, "target", "customurl", "address", "description", "expire_in", "password", "reuse", "domain"}

// readFields reads JSON or a URL-encoded form. It ignores other fields, since clients send back whole links.
func readFields(request *fasthttp.RequestCtx) (fields, error) {
	given, body := fields{}, bytes.TrimSpace(bytes.TrimPrefix(request.PostBody(), []byte("\ufeff")))
	if form := request.PostArgs(); form.Len() > 0 && !bytes.HasPrefix(body, []byte("{")) {
		for _, name := range fieldNames {
			if form.Has(name) {
				given[name] = string(form.Peek(name))
			}
		}
		return given, nil
	}
	var members map[string]json.RawMessage
	if err := route.DecodeJSON(body, &members); err != nil {
		return nil, err
	}
	for _, name := range fieldNames {
		raw := string(members[name])
		var text string
		switch isSwitch := raw == "true" || raw == "false"; {
		case raw == "", isSwitch && name == "password": // as a link shows whether it has one
			continue
		case isSwitch && name == "reuse":
			text = raw
		case raw == "false": // Kutt takes any falsy value for none
		case json.Unmarshal(members[name], &text) != nil:
			return nil, refusal.BadInput("%s must be a string", name)
		}
		given[name] = text
	}
	return given, nil
}

func (f fields) get(name string) string { return strings.TrimSpace(f[name]) }

func (f fields) has(name string) bool {
	_, has := f[name]
	return has
}

func (f fields) reuse() (bool, error) {
	switch strings.ToLower(f.get("reuse")) {
	case "true", "1", "on":
		return true, nil
	case "false", "0", "":
		return false, nil
	}
	return false, refusal.BadInput("Reuse must be boolean.")
}

// years is the one unit that Kutt takes and package duration does not.
var years = regexp.MustCompile(`(?i)^(\d{1,2}(?:\.\d{1,2})?) *(?:y|yrs?|years?)$`)

// expiry reads expire_in: a length of time such as "2 days", or a time as a link shows it. Empty is never.
func (f fields) expiry(now time.Time) (time.Time, error) {
	given := f.get("expire_in")
	if given == "" {
		return time.Time{}, nil
	}
	lifetime, err := duration.Parse(given)
	if found := years.FindStringSubmatch(given); found != nil {
		count, _ := strconv.ParseFloat(found[1], 64) // the pattern is a number's
		lifetime, err = time.Duration(count*365.25*float64(duration.Day)), nil
	}
	if err == nil {
		return now.Add(lifetime).UTC().Truncate(time.Second), nil
	}
	if at, notTime := input.Expiry(given); notTime == nil && strings.Contains(given, "-") {
		return at, nil
	}
	return time.Time{}, fmt.Errorf("expire_in: %w", err)
}

// formatTime writes a time as JavaScript does.
func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
