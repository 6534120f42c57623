package client

import (
	"errors"

	"github.com/slugring/slugring/node/client/code"
)

// The errors of a call that no node refused. They come wrapped, with their cause.
var (
	// ErrNoAnswer means that the request could not be sent, or its answer was lost. A write may have taken effect.
	ErrNoAnswer = errors.New("cannot reach")
	// ErrForeignAnswer means that what answered is not a slugring node, but perhaps a proxy or another service.
	ErrForeignAnswer = errors.New("that is not the answer of a slugring node")
)

// Problem is a node's refusal: an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the cause, and the next step if there is one.
	Detail string `json:"detail"`
	// Code is the cause for a program, and Values what it needs to word that itself.
	Code   code.Code   `json:"code"`
	Values code.Values `json:"values,omitzero"`
	// Field is the one field of the input that was refused, for a form to mark.
	Field string `json:"field,omitempty"`
	// RetryAfter is the Retry-After header, in seconds.
	RetryAfter int `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// HasStatus reports whether err is a Problem with an HTTP status.
func HasStatus(err error, status int) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Status == status
}
