package replica

import (
	"errors"
	"runtime"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
)

const (
	// talliesPerJob keeps the writer, and the links that wait for it, for about 0.1 ms.
	talliesPerJob = 16
	// A lone processor polls the network only when it has nothing to run, so it rests
	// between jobs, for long enough that redirects at half its peak rate do not queue.
	loneProcessorRest = 4 * time.Millisecond
)

// addTallies stores a call in parts, and syncs the last. Storing only some is harmless, since tallies may be sent again.
func (r *Replica) addTallies(request *wire.Request, records []*wire.Record) *wire.Reply {
	replies := make(chan *wire.Reply, 1)
	for {
		part := records[:min(len(records), talliesPerJob)]
		records = records[len(part):]
		last := len(records) == 0
		r.write(last, request, func(reply *wire.Reply) { replies <- reply }, func(txn *disk.Txn) (*wire.Reply, error) {
			return r.storeTallies(txn, part)
		})
		if reply := <-replies; last || reply.Code != wire.Reply_OK {
			return reply
		}
		if runtime.GOMAXPROCS(0) == 1 {
			time.Sleep(loneProcessorRest)
		}
	}
}

func (r *Replica) storeTallies(txn *disk.Txn, records []*wire.Record) (*wire.Reply, error) {
	if _, low := r.Disk.Space(); low {
		return &wire.Reply{Code: wire.Reply_DISK_FULL}, nil
	}
	for _, record := range records {
		item, err := disk.DecodeRecord(record)
		switch {
		case err != nil || !item.IsTally:
			return nil, errors.Join(errors.New("not a tally"), err)
		case !txn.View().Holds(txn.View().Table.Partition(item.Key)):
			return nil, errNotReplica
		}
		if err := txn.AddTally(item.Tally); err != nil {
			return nil, err
		}
	}
	return &wire.Reply{}, nil
}
