package kv

import (
	"context"
	"fmt"
)

// ReducingSchema is a Schema that answers questions about all values, on the nodes that hold them.
type ReducingSchema interface {
	Schema
	// Reducer starts an answer. Any member may have sent the question.
	Reducer(question []byte) (Reducer, error)
}

// Reducer makes one result of some of the cluster's values.
type Reducer interface {
	// Add is given committed values in no order. It is quick, and keeps neither argument.
	Add(key, data []byte)
	// Result returns up to 8 MiB.
	Result() []byte
}

// Reduce gives each key's value to exactly one Reducer, on some node, and every result to merge, one at a time.
// The values show each write that was acknowledged before the call. It needs a majority of every partition, but from
// level 2 on it reads one copy of each. Only ctx bounds its time, and an error of merge ends it.
func (s *Store) Reduce(ctx context.Context, question []byte, merge func(result []byte) error) error {
	if len(question) > MaxDataBytes {
		return fmt.Errorf("%w: a question takes %d bytes", ErrTooLarge, MaxDataBytes)
	}
	return s.caller.Reduce(ctx, question, merge)
}

// Count returns how many values of the whole cluster the schema counts. It is as recent as Reduce,
// and from level 2 on it seldom reads a value.
func (s *Store) Count(ctx context.Context) (uint64, error) { return s.caller.Count(ctx) }
