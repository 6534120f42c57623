package route

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/slugring/slugring/node/internal/refusal"
)

// Body returns the request's body without surrounding white space or a byte order mark.
func (r *Request) Body() []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(r.HTTP.PostBody(), []byte("\ufeff")))
}

// DecodeJSON reads the body into document, whatever its Content-Type says.
func (r *Request) DecodeJSON(document any) error { return DecodeJSON(r.Body(), document) }

// DecodeJSON reads one JSON value into document. It refuses an unknown field by name.
func DecodeJSON(data []byte, document any) error {
	// The decoder would replace a bad byte in silence, and so change a destination.
	if !utf8.Valid(data) {
		return refusal.BadInput("the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(document); err != nil {
		return explain(err)
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return refusal.BadInput("the body is not valid JSON: it goes on after byte %d", decoder.InputOffset())
	}
	return nil
}

func explain(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refusal.BadInput("the body is not valid JSON: %v, at byte %d", syntax, syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		if field == "" {
			field = "the body"
		}
		return refusal.BadInput("%s has a JSON %s where %s belongs", field, mismatch.Value, jsonName(mismatch.Type))
	}
	switch {
	case errors.Is(err, io.EOF):
		return refusal.BadInput("the body is empty; send a JSON object")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return refusal.BadInput("the body is not valid JSON: it ends too soon")
	default:
		return refusal.BadInput("%.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Uint64:
		return "a whole number that is not negative"
	default:
		return "a whole number"
	}
}
