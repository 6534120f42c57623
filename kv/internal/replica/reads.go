package replica

import (
	"errors"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

var errRosterMoved = errors.New("the roster changed during the read")

// read serves a call that changes nothing, off the writer.
func (r *Replica) read(request *wire.Request) *wire.Reply {
	view := r.Disk.View()
	if refusal := gate(view, request); refusal != nil {
		return refusal
	}
	reply := &wire.Reply{}
	var err error
	switch call := request.Call.(type) {
	case *wire.Request_Read:
		err = r.register(view, string(call.Read.GetKey()), reply)
	case *wire.Request_Pull:
		reply.Page, err = r.page(view, call.Pull)
	case *wire.Request_Scan:
		reply.Page, err = r.scan(view, call.Scan)
	case *wire.Request_Compare:
		if _, digests, sum := r.Disk.Shared(view, ring.ID(call.Compare.GetFrom())); sum != call.Compare.GetSum() {
			reply.Digests, reply.Boot, reply.Changes = digests, view.Self.Boot, r.Disk.Changes(call.Compare.GetChangesOf())
		}
	case *wire.Request_EditsAfter:
		reply.Edits = &wire.Edits{Boot: view.Self.Boot}
		reply.Edits.Partitions, reply.Edits.Last = r.Disk.EditedAfter(call.EditsAfter)
	case *wire.Request_Status:
		reply.Status = r.status(view)
	case *wire.Request_Survey:
		reply.Copies, err = r.survey(view, call.Survey.GetPartitions())
	case *wire.Request_Witness:
		reply.Boot = view.Self.Boot
		reply.Witnessed, err = r.witness(view, call.Witness)
	case *wire.Request_Reduce:
		reply.Boot = view.Self.Boot
		reply.Answer, err = r.reduce(view, call.Reduce)
	case *wire.Request_TalliesOf:
		reply.Pages, err = r.talliesOf(view, call.TalliesOf.GetKeys())
	case *wire.Request_Ask:
		reply.Answer = r.Answer(call.Ask)
	default:
		err = errUnknownCall
	}
	if err == nil && !r.Disk.Still(view) {
		err = errRosterMoved
	}
	switch {
	case errors.Is(err, disk.ErrIndexBuilding):
		return &wire.Reply{Code: wire.Reply_INDEX_BUILDING}
	case err != nil:
		return wire.Failure(err)
	}
	return reply
}

func (r *Replica) register(view *disk.View, key string, reply *wire.Reply) error {
	if !holdsKey(view, key) {
		return errNotReplica
	}
	state, err := r.Disk.Register(view, key)
	if !state.Empty() {
		reply.State, reply.CaughtUp = state.Encode(), r.Recency.Vouches(key)
	}
	if !state.Committed.Live() {
		reply.FloorVersion = r.Disk.FloorOf(view, key).Version
	}
	return err
}

func (r *Replica) page(view *disk.View, pull *wire.Pull) (page *wire.Page, err error) {
	if pull == nil || !view.Holds(int(pull.Partition)) {
		return nil, errNotReplica
	}
	if len(pull.Prefix) > 1 { // one key's records, which a user waits for
		return r.Disk.Page(pull)
	}
	err = r.Pacer.Do(r.ctx, func() error { page, err = r.Disk.Page(pull); return err })
	return page, err
}

func (r *Replica) scan(view *disk.View, query *wire.Scan) (*wire.Page, error) {
	if query == nil {
		return nil, errUnknownCall
	}
	if len(query.Filter) > 0 {
		release, err := r.searches.acquire(r.ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return r.Disk.Scan(view, query, nil)
}

func (r *Replica) status(view *disk.View) *wire.Status {
	status := r.Progress(view.Roster.Number)
	status.Count, status.Removed = r.Disk.Count(), view.Self.Removed
	status.FreeBytes, status.DiskLow = r.Disk.Space()
	if view.Self.Pledge != nil {
		status.Pledge = wire.EncodeRoster(*view.Self.Pledge)
	}
	return status
}

func (r *Replica) survey(view *disk.View, partitions []uint32) (copies []*wire.Copy, _ error) {
	for _, partition := range partitions {
		if int(partition) >= view.Charter.Partitions {
			return nil, errNotReplica
		}
		held := &wire.Copy{Count: r.Disk.Summary(int(partition)).Counted}
		if asOf, known := r.Recency.AsOf(int(partition)); known {
			held.AgeMilli = new(uint64(max(0, r.Recency.clock.Now().Sub(asOf).Milliseconds())))
		}
		copies = append(copies, held)
	}
	return copies, nil
}
