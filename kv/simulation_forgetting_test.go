package kv

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
)

// This part of the simulation uses droppable keys, expiring values and purged tallies.

const (
	// Only the one wrong clock passes longLife. The small jumps of the others add up to less.
	longLife   = 12 * time.Hour
	wrongClock = 24 * time.Hour
)

// forgettingHistory is what the users did with them.
type forgettingHistory struct {
	mu         sync.Mutex
	operations map[string][]porcupine.Operation // an edit overwrites, a remove drops, and each outputs the value before
	expiring   []string
	lasting    map[string]string
	purged     []string
}

func (s *simulation) forgetSomething(ctx context.Context, l *life, in input, stillUp func() bool) {
	h := &s.forgetting
	note := func(err error, record func()) {
		if err == nil && stillUp() {
			h.mu.Lock()
			defer h.mu.Unlock()
			record()
		}
	}
	key := "tmp-" + in.token
	switch choice := s.intN(16); {
	case choice < 1:
		note(nil, func() { h.expiring = append(h.expiring, key) })
		_, _ = l.Create(ctx, key, []byte(expiringIn(s.upTo(3*time.Second)))) // gone in the end, whatever the outcome
	case choice < 2:
		data := expiringIn(longLife)
		_, err := l.Create(ctx, key, []byte(data))
		note(err, func() { h.lasting[key] = data })
	case choice < 3:
		l.AddTallies(ctx, []Tally{{Key: in.key, Bucket: uint64(s.intN(3)), Origin: 1, Total: uint64(s.history.ticks.Add(1))}})
	case choice < 4:
		note(l.PurgeTallies(ctx, []string{in.key}), func() { h.purged = append(h.purged, in.key) })
	case choice < 8:
		l.repairer.Forget(ctx, l.disk.View(), true) // far more often than a node would
	default:
		in.verb, in.key = []verb{create, edit, remove, remove, read}[s.intN(5)], fmt.Sprint("tmp", s.intN(3))
		s.runDroppable(l, in, stillUp)
	}
}

func (s *simulation) runDroppable(l *life, in input, stillUp func() bool) {
	ctx, start := context.Background(), s.history.ticks.Add(1)
	var before Value
	var err error
	offered := false
	switch in.verb {
	case read:
		before, err = l.Read(ctx, in.key)
	case remove:
		err = l.Drop(ctx, in.key, func(Value) error { offered = true; return nil })
	case create:
		if before, err = l.Create(ctx, in.key, []byte(in.token)); err == nil {
			before = Value{}
		}
	default:
		var written Value
		written, err = l.Update(ctx, in.key, func(current Value) ([]byte, error) {
			return []byte(in.token + " after " + tokenOf(current)), nil
		})
		_, replaced, _ := strings.Cut(string(written.Data), " after ")
		before.Data = []byte(replaced)
	}
	out := output{data: tokenOf(before), unknown: err != nil && !errors.Is(err, ErrTaken) || !stillUp()}
	op := porcupine.Operation{Input: in, Call: start, Output: out, Return: s.history.ticks.Add(1)}
	if out.unknown {
		if op.Return = math.MaxInt64; in.verb == read || in.verb == remove && !offered {
			return
		}
	}
	s.forgetting.mu.Lock()
	defer s.forgetting.mu.Unlock()
	s.forgetting.operations[in.key] = append(s.forgetting.operations[in.key], op)
}

func tokenOf(value Value) string {
	token, _, _ := strings.Cut(string(value.Data), " after ")
	return token
}

// droppableModel is the specification of a droppable register.
var droppableModel = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, in, out any) (bool, any) {
		op, result, next := in.(input), out.(output), state
		switch {
		case op.verb == remove:
			return true, ""
		case op.verb == edit, op.verb == create && state == "":
			next = op.token
		}
		return result.unknown || result.data == state, next
	},
}

// verifyForgetting checks that nothing dropped came back and nothing live was dropped, and then that nothing is left behind.
func (s *simulation) verifyForgetting(members []*life) {
	ctx, h, reader := context.Background(), &s.forgetting, members[0]
	for key := range h.operations {
		s.runDroppable(reader, input{verb: read, key: key}, func() bool { return true })
		all := h.operations[key]
		// A write in doubt that nobody saw would only multiply the orders to try.
		operations := slices.DeleteFunc(slices.Clone(all), func(op porcupine.Operation) bool {
			in := op.Input.(input)
			saw := func(other porcupine.Operation) bool { return other.Output.(output).data == in.token }
			return op.Output.(output).unknown && in.verb != remove && !slices.ContainsFunc(all, saw)
		})
		if !porcupine.CheckOperations(droppableModel, operations) {
			s.t.Fatalf("the history of %s is not linearizable:\n%s", key, describeOperations(operations))
		}
		s.await("a drop of "+key, time.Minute, func() bool { return reader.Drop(ctx, key, nil) == nil })
		h.expiring = append(h.expiring, key)
	}
	s.await("every expired or dropped record is deleted", 5*time.Minute, func() bool {
		return !slices.ContainsFunc(members, func(l *life) bool {
			l.repairer.Forget(ctx, l.disk.View(), true)
			return slices.ContainsFunc(h.expiring, func(key string) bool {
				state, err := l.disk.Register(l.disk.View(), key)
				return err != nil || !state.Empty()
			})
		})
	})
	for key, data := range h.lasting {
		mustRead(s.t, reader.Store, key, data)
	}
	s.await("replicas converge after the drops", 30*time.Second, func() bool { return converged(members) })
	for _, l := range members {
		for _, key := range h.purged {
			partition := l.disk.View().Table.Partition(key)
			page, err := l.disk.Page(&wire.Pull{Partition: uint32(partition), Prefix: disk.TalliesOf(key)})
			if purged, _ := l.TalliesPurged(ctx, key); err != nil || len(page.Records) > 1 || !purged {
				s.t.Fatalf("%s holds %v, %v for the purged %s", l.machine.name, page, err, key)
			}
		}
	}
	s.total.purges += len(h.purged)
}
