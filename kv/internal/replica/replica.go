// Package replica answers the calls that nodes make under a roster, from this
// node's disk. It makes no calls of its own.
package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// maxReaders bounds the calls that are served off the writer at once.
const maxReaders = 4096

var (
	errNotReplica  = errors.New("not a replica of that partition")
	errUnknownCall = errors.New("unknown call; this node may run an older release")
)

// Options are the other parts of the node that a replica reports on.
type Options struct {
	Disk      *disk.Disk
	Pacer     *clock.Pacer
	Recency   *Recency
	Announced func(key string, value register.Value) // must not block
	Progress  func(roster uint64) *wire.Status       // of transfer and repair
	Answer    func(question []byte) []byte
	Question  func(*wire.Question) ([]byte, error)

	AllowedLevel int // the highest that this node agrees to rise to
}

// Replica serves calls.
type Replica struct {
	Options
	ctx      context.Context
	readers  chan struct{} // holds a token for each running reader
	searches searchSlots
	closing  sync.Once
}

// New returns a replica whose slow work stops when ctx ends.
func New(ctx context.Context, options Options) *Replica {
	return &Replica{Options: options, ctx: ctx, readers: make(chan struct{}, maxReaders), searches: newSearchSlots()}
}

// Close waits for the readers, and lets no more start.
func (r *Replica) Close() {
	r.closing.Do(func() {
		for range maxReaders {
			r.readers <- struct{}{}
		}
	})
}

// Serve is a peer.Handler.
func (r *Replica) Serve(request *wire.Request, reply func(*wire.Reply)) {
	view := r.Disk.View()
	switch {
	case view.Empty() || ring.ID(request.Cluster) != view.Charter.Cluster:
		if !request.OneWay() {
			reply(wire.Failure(ring.ErrOtherCluster))
		}
	case request.OneWay():
		r.commit(request.Roster, request.GetCommit())
	case request.Roster > view.Roster.Number && len(request.RosterDocument) > 0:
		r.Spawn(reply, func() {
			if err := Learn(r.Disk, 0, request.RosterDocument); err != nil {
				reply(wire.Failure(err))
				return
			}
			r.dispatch(request, reply)
		})
	default:
		r.dispatch(request, reply)
	}
}

// Learn stores a decided roster that a peer sent. source is that peer, or 0 if it is not known.
func Learn(store *disk.Disk, source ring.ID, document []byte) error {
	roster, err := wire.DecodeRoster(document)
	if err != nil {
		return err
	}
	return store.AdoptFrom(source, store.View().Charter, roster)
}

func (r *Replica) dispatch(request *wire.Request, reply func(*wire.Reply)) {
	switch call := request.Call.(type) {
	case *wire.Request_Prepare:
		r.vote(request, call.Prepare, reply, prepare)
	case *wire.Request_Accept:
		r.vote(request, call.Accept, reply, accept)
	case *wire.Request_AddTallies:
		r.Spawn(reply, func() { reply(r.addTallies(request, call.AddTallies.GetRecords())) })
	case *wire.Request_Forget:
		r.forget(request, call.Forget, reply)
	case *wire.Request_Question:
		r.Spawn(reply, func() { reply(r.question(request, call.Question)) })
	case *wire.Request_Pledge:
		r.Spawn(reply, func() { reply(r.pledge(request, call.Pledge)) })
	case *wire.Request_RaiseFormat:
		r.Spawn(reply, func() { reply(r.raiseFormat(request, int(call.RaiseFormat))) })
	default:
		r.Spawn(reply, func() { reply(r.read(request)) })
	}
}

// question keeps an answer even if the roster changes meanwhile, since the application may have acted.
func (r *Replica) question(request *wire.Request, question *wire.Question) *wire.Reply {
	if refusal := gate(r.Disk.View(), request); refusal != nil {
		return refusal
	}
	answer, err := r.Question(question)
	if err != nil {
		return wire.Failure(err)
	}
	return &wire.Reply{Answer: answer}
}

func (r *Replica) raiseFormat(request *wire.Request, level int) *wire.Reply {
	if refusal := gate(r.Disk.View(), request); refusal != nil {
		return refusal
	}
	if level > r.AllowedLevel {
		return wire.Failure(fmt.Errorf("this node allows level %d at most", r.AllowedLevel))
	}
	if err := r.Disk.RaiseFormat(request.Roster, level); err != nil {
		return wire.Failure(err)
	}
	return agreed
}

func (r *Replica) pledge(request *wire.Request, document []byte) *wire.Reply {
	if refusal := gate(r.Disk.View(), request); refusal != nil {
		return refusal
	}
	forced, err := wire.DecodeRoster(document)
	if err == nil {
		err = r.Disk.Pledge(request.Roster, forced)
	}
	if err != nil {
		return wire.Failure(err)
	}
	return agreed
}

// Spawn runs work that may block, or tells the caller that the node is too busy.
func (r *Replica) Spawn(reply func(*wire.Reply), work func()) {
	select {
	case r.readers <- struct{}{}:
		go func() {
			defer func() { <-r.readers }()
			work()
		}()
	default:
		reply(wire.Failure(disk.ErrBusy))
	}
}

// gate refuses a call made under another roster than the replica's. Otherwise a
// majority of yesterday's replicas could decide a key behind the backs of today's.
func gate(view *disk.View, request *wire.Request) *wire.Reply {
	switch {
	case view.Self.WrittenOff:
		return wire.Failure(disk.ErrWrittenOff)
	case request.Roster < view.Roster.Number:
		return &wire.Reply{Code: wire.Reply_AHEAD, RosterDocument: wire.EncodeRoster(view.Roster)}
	case request.Roster > view.Roster.Number:
		return &wire.Reply{Code: wire.Reply_BEHIND}
	}
	return nil
}
