package shlink

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// body reads a request's fields as loosely as Shlink does: it passes over unknown ones, and takes
// a number or a switch as a string too. A field that is absent, null or refused reads as zero.
type body struct {
	fields map[string]json.RawMessage
	err    error // the first refusal
}

// readBody takes JSON, however it is labelled, or a form.
func readBody(r *route.Request) (*body, error) {
	b := &body{fields: map[string]json.RawMessage{}}
	form := map[string][]string{}
	if multipart, err := r.HTTP.Request.MultipartFormWithLimit(route.DefaultMaxBody); err == nil {
		form = multipart.Value
	} else if !bytes.HasPrefix(r.Body(), []byte("{")) && bytes.ContainsRune(r.Body(), '=') {
		for name, value := range r.HTTP.PostArgs().All() {
			form[string(name)] = append(form[string(name)], string(value))
		}
	}
	if len(form) == 0 && len(r.Body()) > 0 {
		return b, refusal.InField(wholeBody, r.DecodeJSON(&b.fields))
	}
	for name, values := range form {
		// JSON would replace a bad byte in silence, and so change a destination.
		if text := strings.Join(values, " "); strings.ToValidUTF8(text, "") != text {
			return b, invalid(wholeBody, "the form is not UTF-8")
		}
		if list, isList := strings.CutSuffix(name, "[]"); isList {
			b.fields[list] = route.EncodeJSON(values)
		} else {
			b.fields[name] = route.EncodeJSON(values[len(values)-1])
		}
	}
	return b, nil
}

func (b *body) has(name string) bool { return b.fields[name] != nil }

func (b *body) refuse(name string, err error) {
	b.err = cmp.Or(b.err, refusal.InField(name, err))
}

// scalar is a JSON string, number or switch, as text. null is empty.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.IndexAny(data, `"{[n`) == 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func (b *body) text(name string) string {
	var value scalar
	if b.has(name) && json.Unmarshal(b.fields[name], &value) != nil {
		b.refuse(name, refusal.BadInput("%s must be a single value", name))
	}
	return strings.TrimSpace(string(value))
}

func (b *body) texts(name string) (texts []string) {
	var values []scalar
	if b.has(name) && json.Unmarshal(b.fields[name], &values) != nil {
		return []string{b.text(name)}
	}
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

func (b *body) flag(name string, byDefault bool) bool {
	switch text := strings.ToLower(b.text(name)); text {
	case "":
		return byDefault
	case "true", "1", "on", "yes":
		return true
	case "false", "0", "off", "no":
	default:
		b.refuse(name, refusal.BadInput("%s is %s; use true or false", name, refusal.Quoted(text)))
	}
	return false
}

func (b *body) number(name string, least uint64) uint64 {
	text := b.text(name)
	number, err := strconv.ParseUint(text, 10, 64)
	if text != "" && (err != nil || number < least) {
		b.refuse(name, refusal.BadInput("%s is %s; use a whole number from %d up, or null", name, refusal.Quoted(text), least))
		return 0
	}
	return number
}

func (b *body) time(name string) time.Time {
	moment, err := parseTime(name, b.text(name))
	b.refuse(name, err)
	return moment
}

// parseTime returns the zero time for no text.
func parseTime(name, text string) (time.Time, error) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	moment, err := input.Time(text)
	if err != nil {
		return time.Time{}, refusal.InField(name, fmt.Errorf("%s: %w", name, err))
	}
	return moment.Truncate(time.Microsecond), nil
}
