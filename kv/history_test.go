package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
)

// Every write appends its own token to the value, so a value shows which writes
// took effect, how often and in what order. A delete is an edit that ends the
// value with a tombstone, which only a create-over may follow.

type verb int

const (
	create verb = iota
	edit
	remove
	read
)

const tombstone = "†"

var errGone = errors.New("gone")

type input struct {
	verb       verb
	key, token string
}

type output struct {
	data             string
	refused, unknown bool
}

// apply is the specification of one register.
func (in input) apply(data string) (next string, refused bool) {
	switch {
	case in.verb == read:
		return data, false
	case in.verb == create && data != "", in.verb != create && data == "":
		return data, true
	case in.verb == remove && strings.HasSuffix(data, tombstone):
		return data, true
	case in.verb == remove:
		return data + in.token + tombstone, false
	}
	return data + in.token, false
}

type history struct {
	ticks atomic.Int64

	mu         sync.Mutex
	operations []porcupine.Operation
	lookups    []porcupine.Operation
}

// run performs an operation, by Claim if the key is new. stillUp tells whether the answer could have left the node.
func (h *history) run(store *Store, in input, claim bool, stillUp func() bool) {
	ctx, start := context.Background(), h.ticks.Add(1)
	var value Value
	var err error
	switch {
	case in.verb == read:
		value, err = store.Read(ctx, in.key)
	case claim:
		value, err = store.Claim(ctx, in.key, []byte(in.token))
	case in.verb == create:
		value, err = store.Create(ctx, in.key, []byte(in.token))
	default:
		value, err = store.Update(ctx, in.key, func(current Value) ([]byte, error) {
			next, refused := in.apply(string(current.Data))
			if refused {
				return nil, errGone
			}
			return []byte(next), nil
		})
	}
	out := output{data: string(value.Data), refused: errors.Is(err, ErrTaken) || errors.Is(err, errGone)}
	out.unknown = err != nil && !out.refused || !stillUp()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, porcupine.Operation{Input: in, Call: start, Output: out, Return: h.ticks.Add(1)})
}

// reduce counts a reduction as a read of each of the latest keys.
func (h *history) reduce(t *testing.T, store *Store, newest int, stillUp func() bool) {
	start := h.ticks.Add(1)
	listed, err := reduceAll(t, store)
	if err != nil || !stillUp() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := max(0, newest-3); i <= newest+1; i++ {
		key := fmt.Sprint("k", i)
		h.operations = append(h.operations, porcupine.Operation{Input: input{verb: read, key: key}, Call: start, Output: output{data: listed[key]}, Return: h.ticks.Add(1)})
	}
}

func (h *history) lookup(store *Store, key string) {
	start := h.ticks.Add(1)
	value, ok, sole := store.Local(key)
	var err error
	if !ok && !sole {
		value, _, err = store.Lookup(context.Background(), key, func(Value) bool { return true })
	}
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.lookups = append(h.lookups, porcupine.Operation{Input: input{key: key}, Call: start, Output: output{data: string(value.Data)}})
	}
}

func describeOperations(operations []porcupine.Operation) (text string) {
	for _, op := range operations {
		text += fmt.Sprintf("%d-%d %+v %+v\n", op.Call, op.Return, op.Input, op.Output)
	}
	return text
}

// check holds the history against the specification, given each key's value once every round has ended.
func (h *history) check(t *testing.T, final map[string]string) (acknowledged int) {
	byKey := map[string][]porcupine.Operation{}
	end := h.ticks.Add(1)
	for _, op := range h.operations {
		in, out := op.Input.(input), op.Output.(output)
		if !out.unknown {
			acknowledged++
		} else if op.Return = end; in.verb == read || !strings.Contains(final[in.key], in.token) {
			continue // it never took effect; if a read saw it all the same, the check fails
		}
		byKey[in.key] = append(byKey[in.key], op)
	}
	model := porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, in, out any) (bool, any) {
			next, refused := in.(input).apply(state.(string))
			return out.(output).unknown || out.(output) == output{data: next, refused: refused}, next
		},
	}
	for key, data := range final {
		operations := append(byKey[key], porcupine.Operation{Input: input{verb: read, key: key}, Call: end + 1, Output: output{data: data}, Return: end + 2})
		if !porcupine.CheckOperations(model, operations) {
			t.Fatalf("the history of %s is not linearizable:\n%s", key, describeOperations(operations))
		}
	}
	for _, lookup := range h.lookups {
		key, data := lookup.Input.(input).key, lookup.Output.(output).data
		existed := slices.ContainsFunc(byKey[key], func(op porcupine.Operation) bool { return op.Return < lookup.Call && op.Output.(output).data != "" })
		if !strings.HasPrefix(final[key], data) || existed && data == "" {
			t.Fatalf("a lookup of %s, which ended as %q, gave %q", key, final[key], data)
		}
	}
	return acknowledged
}
