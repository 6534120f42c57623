package replica

import (
	"errors"
	"slices"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
)

// talliesPerJob keeps the writer, and the links that wait for it, for about 0.1 ms.
const talliesPerJob = 16

// addTallies stores a call in parts, and syncs the last. Storing only some is harmless, since tallies
// may be sent again. No part waits for the one before, which may be queued behind a slow fsync.
func (r *Replica) addTallies(request *wire.Request, records []*wire.Record) *wire.Reply {
	parts := slices.Collect(slices.Chunk(records, talliesPerJob))
	replies := make(chan *wire.Reply, len(parts))
	for i, part := range parts {
		r.write(i == len(parts)-1, request, func(reply *wire.Reply) { replies <- reply }, func(txn *disk.Txn) (*wire.Reply, error) {
			return r.storeTallies(txn, part, i*talliesPerJob)
		})
	}
	whole := &wire.Reply{}
	for range parts {
		reply := <-replies
		if reply.Code != wire.Reply_OK {
			return reply
		}
		whole.Late = append(whole.Late, reply.Late...)
	}
	return whole
}

// storeTallies stores the part of a call that begins with its record number first.
func (r *Replica) storeTallies(txn *disk.Txn, records []*wire.Record, first int) (*wire.Reply, error) {
	if _, low := r.Disk.Space(); low {
		return &wire.Reply{Code: wire.Reply_DISK_FULL}, nil
	}
	reply := &wire.Reply{}
	for i, record := range records {
		item, err := disk.DecodeRecord(record)
		switch {
		case err != nil || !item.IsTally:
			return nil, errors.Join(errors.New("not a tally"), err)
		case !txn.View().Holds(txn.View().Table.Partition(item.Key)):
			return nil, errNotReplica
		}
		late, err := txn.OfferTally(item.Tally)
		if err != nil {
			return nil, err
		}
		if late {
			reply.Late = append(reply.Late, uint32(first+i))
		}
	}
	return reply, nil
}
