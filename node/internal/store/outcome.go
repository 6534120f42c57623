// Package store is what a node's services share of kv: the keys that they keep
// their records under, and the meaning of its errors. It imports kv and refusal.
package store

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// OutcomeUnknown reports whether a write that ended with err may still take effect.
func OutcomeUnknown(err error) bool {
	if why := refusal.Of(err); why != nil {
		return why.Code == code.OutcomeUnknown
	}
	return errors.Is(err, kv.ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// BeforeWrite returns the error of a call that has written nothing, as one that does not say that a write may take effect.
func BeforeWrite(err error) error {
	if OutcomeUnknown(err) {
		return refusal.New(refusal.Unavailable, "too few replicas answered; try again")
	}
	return err
}

// NotJoined is the answer of a node that is not a member yet.
func NotJoined() *refusal.Error {
	return refusal.New(refusal.Unavailable, "this node has not joined its cluster yet; its log says what it waits for").WithCode(code.NotReady)
}
