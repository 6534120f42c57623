package replica

import (
	"errors"
	"slices"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// write runs a call on the writer, in order with changes of the roster, and with sync replies once it is on disk.
func (r *Replica) write(sync bool, request *wire.Request, reply func(*wire.Reply), run func(*disk.Txn) (*wire.Reply, error)) {
	var result *wire.Reply
	r.Disk.Submit(sync, func(txn *disk.Txn) (err error) {
		if result = gate(txn.View(), request); result == nil {
			result, err = run(txn)
		}
		return err
	}, func(err error) {
		if err != nil {
			result = wire.Failure(err)
		}
		reply(result)
	})
}

// agreed is shared, since nobody changes a reply.
var agreed = &wire.Reply{}

// A rule applies one phase of a round, and returns the new state and the reply.
type rule func(state, offered register.State, floor register.Floor, call *wire.Register) (register.State, *wire.Reply)

func prepare(state, offered register.State, floor register.Floor, _ *wire.Register) (register.State, *wire.Reply) {
	if !floor.Allows(offered.Promised) {
		return state, refusal(state.Merge(floor.Absent()))
	}
	state, promised := state.Prepare(offered.Promised)
	if !promised {
		return state, refusal(state)
	}
	return state, &wire.Reply{State: state.Encode(), FloorVersion: floor.Version}
}

func accept(state, offered register.State, _ register.Floor, call *wire.Register) (register.State, *wire.Reply) {
	state, accepted := state.Accept(offered.Accepted, offered.Pending)
	if !accepted {
		return state, refusal(state)
	}
	if call.Decisive {
		state = state.Commit(offered.Pending)
	}
	return state, agreed
}

func refusal(state register.State) *wire.Reply {
	return &wire.Reply{Code: wire.Reply_REFUSED, State: register.State{Promised: state.Promised}.Encode()}
}

func (r *Replica) vote(request *wire.Request, call *wire.Register, reply func(*wire.Reply), rule rule) {
	r.write(true, request, reply, func(txn *disk.Txn) (result *wire.Reply, err error) {
		key := string(call.GetKey())
		offered, err := register.Decode(call.GetState())
		if err != nil {
			return nil, err
		}
		if !holdsKey(txn.View(), key) {
			return nil, errNotReplica
		}
		if call.GetDecisive() {
			txn.Withhold(key)
		}
		err = txn.Change(key, func(state register.State) register.State {
			if _, low := r.Disk.Space(); low && !dueEvenWhenFull(key, state, call) {
				result = &wire.Reply{Code: wire.Reply_DISK_FULL}
				return state
			}
			state, result = rule(state, offered, r.Disk.FloorOf(txn.View(), key), call)
			return state
		})
		return result, err
	})
}

// dueEvenWhenFull allows a vote on the roster, which is how a full node gets relief, and one that
// finishes the round of a value it already holds: that may be an acknowledged link whose commit was lost.
func dueEvenWhenFull(key string, state register.State, call *wire.Register) bool {
	return key == wire.RosterKey || call.GetCompleting() && state.Latest().Version > 0
}

func holdsKey(view *disk.View, key string) bool {
	return slices.Contains(view.Replicas(key).All, view.Self.ID)
}

// forget needs no sync: a crash would bring back the tombstone.
func (r *Replica) forget(request *wire.Request, call *wire.Register, reply func(*wire.Reply)) {
	r.write(false, request, reply, func(txn *disk.Txn) (*wire.Reply, error) {
		key := string(call.GetKey())
		accepted, err := register.Decode(call.GetState())
		if err != nil {
			return nil, err
		}
		if view := txn.View(); view.Roster.Joint() || !r.Disk.Droppable(view, key) {
			return nil, errors.New("that register cannot be deleted now")
		}
		return agreed, txn.Forget(key, accepted.Accepted)
	})
}

// fenced reports whether a commit may be of a history that a forced removal cuts off. That is one of another
// epoch, or one that follows this node's joint roster: a forced roster would undo the change, and pass over this copy.
func fenced(view *disk.View, roster uint64) bool {
	return ring.EpochOf(roster) != view.Roster.Epoch() || view.Self.WrittenOff || view.Roster.Joint() && roster > view.Roster.Number
}

// commit needs no sync, since a round can find it out again. That a value was committed is true under any
// roster, but a droppable one may be gone since, and a replica that missed its transfer has no floor to say so.
func (r *Replica) commit(roster uint64, call *wire.Register) {
	key := string(call.Key)
	told, err := register.Decode(call.State)
	if err != nil || key == wire.RosterKey || told.Committed.Version == 0 || fenced(r.Disk.View(), roster) {
		return
	}
	value := told.Committed
	if holdsKey(r.Disk.View(), key) {
		r.Disk.Submit(false, func(txn *disk.Txn) (err error) {
			view := txn.View()
			if !holdsKey(view, key) || fenced(view, roster) || roster != view.Roster.Number && r.Disk.Droppable(view, key) {
				return nil
			}
			err = txn.Change(key, func(state register.State) register.State {
				if _, low := r.Disk.Space(); low && state.Empty() {
					return state // the accept was refused, and this must not fill the disk in its place
				}
				if r.Disk.FloorOf(view, key).MayPredate(state, value) {
					return state
				}
				return state.Commit(value)
			})
			return err
		}, nil)
	}
	if call.Announce {
		r.Announced(key, value)
	}
}
