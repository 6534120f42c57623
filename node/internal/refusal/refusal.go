// Package refusal is the error whose text is meant for a user. It knows nothing of
// HTTP: each dialect turns a refusal into an answer of its own. It imports only client/code.
package refusal

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client/code"
)

// Kind is the class of a refusal's cause.
type Kind int

// The kinds.
const (
	Invalid         Kind = iota // the input is at fault
	Unauthenticated             // the caller is unknown
	Forbidden
	NotFound
	Conflict
	Gone
	Outdated   // the caller's copy is not the newest version
	Mismatched // the input contradicts an earlier request that it names
	TooLarge
	TooMany     // the caller must slow down
	Unavailable // the same call may succeed later
)

var defaultCodes = [...]code.Code{
	Invalid: code.BadRequest, Unauthenticated: code.Unauthorized, Forbidden: code.Forbidden, NotFound: code.NotFound,
	Conflict: code.Conflict, Gone: code.Gone, Outdated: code.EditConflict, TooLarge: code.TooLarge,
	Mismatched: code.BadRequest, TooMany: code.TooManyRequests, Unavailable: code.Unavailable,
}

// Error is a refusal. Its text names the cause, and the next step if there is one.
type Error struct {
	Kind Kind
	// Code is the cause for a program, and Values what it needs to word that itself.
	Code   code.Code
	Values code.Values
	// Field is the one field of the input that was refused, for a form to mark.
	Field string
	text  string
}

func (e *Error) Error() string { return e.text }

// New returns a refusal with a formatted text, and the default code of its kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: defaultCodes[kind], text: fmt.Sprintf(format, args...)}
}

// BadInput returns a refusal of kind Invalid.
func BadInput(format string, args ...any) *Error { return New(Invalid, format, args...) }

// WithCode gives a new refusal a specific code, and returns it.
func (e *Error) WithCode(cause code.Code) *Error {
	e.Code = cause
	return e
}

// WithValues gives a new refusal the values of its code, and returns it.
func (e *Error) WithValues(values code.Values) *Error {
	e.Values = values
	return e
}

// About gives a new refusal the text at fault, and returns it.
func (e *Error) About(text string) *Error {
	if e.Values.Value = fmt.Sprintf("%.*s", shownLength, text); e.Values.Value != text {
		e.Values.Value += "…"
	}
	return e
}

// Over gives a new refusal the length that was refused and its limit, and returns it.
func (e *Error) Over(length, limit int) *Error {
	e.Values.Length, e.Values.Limit = length, limit
	return e
}

// shownLength bounds the part of a user's text that a refusal repeats, in code points.
const shownLength = 60

// Quoted shows the start of a user's text in a refusal.
func Quoted(text string) string {
	if utf8.RuneCountInString(text) > shownLength {
		return fmt.Sprintf("%.*q...", shownLength, text)
	}
	return fmt.Sprintf("%q", text)
}

// Of returns a copy of the refusal in err's chain, or nil. The copy of an Invalid one has
// err's whole text, since what wraps it says which part of the input is meant.
func Of(err error) *Error {
	found, ok := errors.AsType[*Error](err)
	if !ok {
		return nil
	}
	why := *found
	if why.Kind == Invalid {
		why.text = err.Error()
	}
	return &why
}

// InField makes a refusal name the field whose value it refuses. Other errors and nil stay as they are.
func InField(field string, err error) error {
	why := Of(err)
	if why == nil {
		return err
	}
	why.Field = field
	return why
}

// Is reports whether err is a refusal of a kind.
func Is(err error, kind Kind) bool {
	why, ok := errors.AsType[*Error](err)
	return ok && why.Kind == kind
}

// HasCode reports whether err is a refusal with a code.
func HasCode(err error, cause code.Code) bool {
	why, ok := errors.AsType[*Error](err)
	return ok && why.Code == cause
}
