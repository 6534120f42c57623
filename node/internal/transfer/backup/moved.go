package backup

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

// movesTo names the registers that hold many records at level 1, and the kind that each record has from level 2 on.
var movesTo = map[*store.Kind]*store.Kind{store.KeyRing: store.Keys, store.Blocklist: store.BlockedHosts}

// hasMoved reports whether an entry is such a register, and no longer counts.
func hasMoved(entry kv.Entry) bool {
	return movesTo[store.KindOf(entry.Key)] != nil && mirror.StageOf(entry.Data) >= mirror.Moved
}

// isSpent reports whether an entry is such a register, and has moved or has been sealed with nothing in it.
func isSpent(entry kv.Entry) bool {
	return hasMoved(entry) || movesTo[store.KindOf(entry.Key)] != nil && string(entry.Data) == string(rune(mirror.Sealed))+"null"
}

// unpack returns a backup's entries as the cluster's level stores them.
func unpack(ctx context.Context, cluster *kv.Store, entries []kv.Entry) (unpacked []kv.Entry, _ error) {
	for _, entry := range entries {
		from := store.KindOf(entry.Key)
		if movesTo[from] == nil {
			unpacked = append(unpacked, entry)
			continue
		}
		records, err := collection.Unpack(ctx, cluster, entry, from, movesTo[from])
		if err != nil {
			return nil, err
		}
		unpacked = append(unpacked, records...)
	}
	return unpacked, nil
}

// Steady returns a cluster's Walk, which fails if it meets a register that has moved since the
// walk began: it may have passed the records' new places while they were still empty.
func Steady(cluster *kv.Store) func(context.Context, kv.Visitor) error {
	return func(ctx context.Context, visit kv.Visitor) error {
		if visit.Entry == nil {
			return cluster.Walk(ctx, visit)
		}
		movedBefore := map[string]bool{}
		for from := range movesTo {
			value, err := cluster.Read(ctx, from.Prefix)
			if err != nil {
				return err
			}
			movedBefore[from.Prefix] = value.Version == 0 && cluster.Level() > 1 || mirror.StageOf(value.Data) >= mirror.Moved
		}
		return cluster.Walk(ctx, kv.Visitor{Tally: visit.Tally, Entry: func(entry kv.Entry) error {
			if hasMoved(entry) && !movedBefore[entry.Key] {
				return errors.New("the cluster's level rose during the backup; take it again")
			}
			return visit.Entry(entry)
		}})
	}
}
