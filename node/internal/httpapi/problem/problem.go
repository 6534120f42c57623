// Package problem turns errors into RFC 9457 problem documents.
package problem

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// ContentType is the media type of a problem document in JSON.
const ContentType = "application/problem+json"

var statuses = [...]int{
	refusal.Invalid: http.StatusBadRequest, refusal.Unauthenticated: http.StatusUnauthorized, refusal.Forbidden: http.StatusForbidden,
	refusal.NotFound: http.StatusNotFound, refusal.Conflict: http.StatusConflict, refusal.Gone: http.StatusGone,
	refusal.Outdated: http.StatusPreconditionFailed, refusal.TooLarge: http.StatusRequestEntityTooLarge,
	refusal.Mismatched: http.StatusUnprocessableEntity, refusal.TooMany: http.StatusTooManyRequests, refusal.Unavailable: http.StatusServiceUnavailable,
}

// New returns a problem for a status that only HTTP has. Other causes are a refusal.Error.
func New(status int, cause code.Code, format string, args ...any) *client.Problem {
	return &client.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...), Code: cause}
}

// From returns what a user is told of err. An error that is not a problem, a refusal
// or one that kv or link declares is a 500, and its text stays private.
func From(err error) *client.Problem {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p
	}
	if why := refusal.Of(err); why != nil {
		p := New(statuses[why.Kind], why.Code, "%v", why)
		p.Values, p.Field, p.RetryAfter = why.Values, why.Field, why.Values.Seconds
		return p
	}
	switch {
	case errors.Is(err, kv.ErrDiskFull):
		return New(http.StatusInsufficientStorage, code.DiskFull,
			"writes are refused because free disk is below --min-free-disk; redirects go on. Free some space or add a node")
	case store.OutcomeUnknown(err):
		return New(http.StatusServiceUnavailable, code.OutcomeUnknown,
			"too few replicas answered, so the outcome is unknown and a write may still take effect; try again")
	case errors.Is(err, link.ErrCorrupt):
		return New(http.StatusInternalServerError, code.LinkUnreadable,
			"this link's stored record cannot be read; the node's log has the cause, and the admin can delete the link")
	case errors.Is(err, link.ErrTooNew):
		return New(http.StatusInternalServerError, code.LinkTooNew, "%v", link.ErrTooNew)
	case errors.Is(err, kv.ErrTooLarge):
		return New(http.StatusRequestEntityTooLarge, code.TooLarge, "%v", err)
	default:
		return New(http.StatusInternalServerError, code.InternalError, "internal error; the node's log has the cause")
	}
}
