package purge

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
)

// Cleanup searches the whole cluster for records whose link is gone, and that no job will erase. The first
// release left such records, and a backup may hold some. One node runs it, at level 2 and after each restore.
type Cleanup struct {
	Name string // it is stored, so it must not change
	// AfterRestore is how long it waits once a restore has finished, for another that brings more links.
	AfterRestore time.Duration
	// Run calls confirm between finding records and erasing them, and stops at its error.
	Run func(ctx context.Context, confirm func() error) error
}

var errRestoreBegan = errors.New("a restore has begun")

type cleaner struct {
	Cleanup
	sweeper *Sweeper

	ranBefore bool
	restore   Restore   // the latest that was seen
	seenSince time.Time // by a majority's clocks
}

func (c *cleaner) pass(ctx context.Context) error {
	cluster, key := c.sweeper.Purger.store, store.Cleanups.Key(c.Name)
	if err := c.noteEarlierRun(ctx, key); err != nil || !cluster.Owns(key) {
		return err
	}
	restore, err := c.sweeper.LastRestore(ctx)
	if err != nil || restore.Unfinished {
		return err
	}
	done := binary.AppendUvarint(nil, restore.Version)
	if marker, err := cluster.Read(ctx, key); err != nil || bytes.Equal(marker.Data, done) {
		return err
	}
	if waiting, err := c.waitsAfter(ctx, restore); err != nil || waiting {
		return err
	}
	err = c.Run(ctx, func() error {
		now, err := c.sweeper.LastRestore(ctx)
		if err == nil && now != restore {
			return errRestoreBegan
		}
		return err
	})
	if err == nil {
		_, err = cluster.Update(ctx, key, func(kv.Value) ([]byte, error) { return done, nil })
	}
	return err
}

// noteEarlierRun keeps on this node's own disk that the marker was there. A forced
// removal may lose the marker, and with it links that a restore is about to bring back.
func (c *cleaner) noteEarlierRun(ctx context.Context, key string) error {
	if c.ranBefore {
		return nil
	}
	cluster := c.sweeper.Purger.store
	noted, err := cluster.LoadLocal(key)
	if c.ranBefore = len(noted) > 0; err != nil || c.ranBefore {
		return err
	}
	marker, err := cluster.Read(ctx, key)
	if err != nil || marker.Version == 0 {
		return err
	}
	return cluster.SaveLocal(key, marker.Data)
}

func (c *cleaner) waitsAfter(ctx context.Context, restore Restore) (bool, error) {
	if restore.Version == 0 && !c.ranBefore || c.AfterRestore == 0 {
		return false, nil
	}
	now, err := c.sweeper.Purger.store.AgreedTime(ctx)
	if err != nil {
		return false, err
	}
	if restore != c.restore || c.seenSince.IsZero() {
		c.restore, c.seenSince = restore, c.sweeper.Purger.clock.Now(ctx)
	}
	return now.Sub(c.seenSince) < c.AfterRestore, nil
}
