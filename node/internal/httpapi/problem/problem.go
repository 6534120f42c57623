// Package problem is the error that a user is shown: an RFC 9457 problem
// document. The server and the client share it.
package problem

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/problem/code"
)

// ContentType is the media type of a Problem in JSON.
const ContentType = "application/problem+json"

// Problem is an error whose Detail names the cause, and the next step if there is one.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Code is the cause for a program, and Values what it needs to word that itself.
	Code   code.Code   `json:"code"`
	Values code.Values `json:"values,omitzero"`
	// Field is the one field of a link that was refused, for a form to mark.
	Field string `json:"field,omitempty"`
	// RetryAfter is in seconds. A 429 or 503 that leaves it zero is sent with 1.
	RetryAfter int `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// New returns a problem with a formatted detail, and the default code of its status.
func New(status int, format string, args ...any) *Problem {
	return &Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status,
		Detail: fmt.Sprintf(format, args...), Code: code.ForStatus(status),
	}
}

// WithCode gives a new problem a specific code, and returns it.
func (p *Problem) WithCode(cause code.Code) *Problem {
	p.Code = cause
	return p
}

// WithValues gives a new problem the values of its code, and returns it.
func (p *Problem) WithValues(values code.Values) *Problem {
	p.Values = values
	return p
}

// BadRequest returns a problem with the caller's input.
func BadRequest(format string, args ...any) *Problem {
	return New(http.StatusBadRequest, format, args...)
}

// InField returns the refusal of a field's value as a problem that names the field. nil stays nil.
func InField(field string, refusal error) error {
	if refusal == nil {
		return nil
	}
	why := *From(refusal)
	why.Field = field
	return &why
}

// From returns what a user is told of err. An error that is not a Problem, an
// input.Error or one that kv or link declares is a 500, and its text stays private.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*input.Error](err); ok {
		return BadRequest("%v", err).WithCode(refusal.Code).WithValues(refusal.Values)
	}
	switch {
	case errors.Is(err, kv.ErrDiskFull):
		return New(http.StatusInsufficientStorage,
			"writes are refused because free disk is below --min-free-disk; redirects go on. Free some space or add a node")
	case errors.Is(err, kv.ErrUnavailable), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return New(http.StatusServiceUnavailable,
			"too few replicas answered, so the outcome is unknown and a write may still take effect; try again").WithCode(code.OutcomeUnknown)
	case errors.Is(err, link.ErrCorrupt):
		return New(http.StatusInternalServerError,
			"this link's stored record cannot be read; the node's log has the cause, and the admin can delete the link").
			WithCode(code.LinkUnreadable)
	case errors.Is(err, kv.ErrTooLarge):
		return New(http.StatusRequestEntityTooLarge, "%v", err)
	default:
		return New(http.StatusInternalServerError, "internal error; the node's log has the cause")
	}
}

// ForRead returns p as it is told to a caller that asked for no write.
func (p *Problem) ForRead() *Problem {
	if p.Code == code.OutcomeUnknown {
		return New(p.Status, "too few replicas answered; try again")
	}
	return p
}

// BeforeWrite returns the error of a read that comes before any write, as one
// that does not say that a write may take effect.
func BeforeWrite(err error) error {
	if why := From(err); why.Code == code.OutcomeUnknown {
		return why.ForRead()
	}
	return err
}

// HasCode reports whether err is a Problem with the code.
func HasCode(err error, cause code.Code) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == cause
}

// Has reports whether err is a Problem with the status.
func Has(err error, status int) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Status == status
}
