package server

import (
	"context"

	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/link/history"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/stats/viral"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

// newSweeper gives the purger the steps for what the first release stored too, and returns its background work.
func (n *Node) newSweeper() *purge.Sweeper {
	pointers := links.Pointers{Store: n.store}
	n.purger.Add(pointers)
	n.purger.Add(n.counter)
	n.purger.Add(viral.Claims{Store: n.store})
	return &purge.Sweeper{
		Purger: n.purger, Settings: n.settings, Log: n.log,
		LastRestore: func(ctx context.Context) (purge.Restore, error) {
			restore, err := backup.LastRestore(ctx, n.store)
			return purge.Restore(restore), err
		},
		Cleanups: []purge.Cleanup{
			{Name: "find-or-create records", Run: pointers.DropStale},
			{Name: "histories", Run: history.NewArchive(n.store).DropStale},
			// Data directories may lack links that a backup file is about to add.
			{Name: "clicks", Run: n.counter.EraseOrphans, AfterRestore: duration.Day},
		},
	}
}
