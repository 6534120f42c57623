package backup

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

// ErrRestored means that the cluster has finished this very restore before.
var ErrRestored = errors.New("the cluster has been restored from this data already")

// Restorer is the settings of a restore.
type Restorer struct {
	Client *client.Client
	Retry  *client.Retry
	// Merge allows a cluster that is in use.
	Merge bool
	// Loaded is told of each part: how many records it had, and what became of its registers.
	Loaded func(records int, registers client.RestoredRecords)
}

// Run loads a source into the cluster. It replaces nothing, so after an error it can be run again.
func (r *Restorer) Run(ctx context.Context, source *Source) error {
	if err := r.checkLevel(ctx, source); err != nil {
		return err
	}
	var state client.Restore
	err := r.Retry.Do(ctx, func() (err error) {
		state, err = r.Client.BeginRestore(ctx, source.id, r.Merge)
		return err
	})
	if err != nil {
		return err
	}
	if state.Finished {
		return ErrRestored
	}
	if err := r.sendAll(ctx, source); err != nil {
		return err
	}
	return r.Retry.Do(ctx, func() error { return r.Client.FinishRestore(ctx, source.id) })
}

func (r *Restorer) sendAll(ctx context.Context, source *Source) error {
	var next part
	sendIf := func(full bool) error {
		if !full {
			return nil
		}
		return r.send(ctx, source.id, &next)
	}
	err := source.walk(ctx, kv.Visitor{
		Entry: func(entry kv.Entry) error {
			err := sendIf(next.full())
			next.addEntry(entry)
			return err
		},
		Tally: func(tally kv.Tally) error {
			err := sendIf(next.full())
			next.addTally(tally)
			return err
		},
	})
	if err != nil {
		return err
	}
	return sendIf(next.records() > 0)
}

// full stays well within a part's limits, which the next record must not pass.
func (p *part) full() bool {
	return p.records() >= maxPartRecords/4 || p.bytes >= maxPartBytes/4
}

// send loads a part and empties it.
func (r *Restorer) send(ctx context.Context, id string, p *part) error {
	body, err := p.encode()
	if err != nil {
		return err
	}
	return r.Retry.Do(ctx, func() error {
		registers, err := r.Client.RestoreRecords(ctx, id, body)
		if err == nil {
			r.Loaded(p.records(), registers)
			*p = part{}
		}
		return err
	})
}
