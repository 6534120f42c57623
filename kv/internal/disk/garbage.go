package disk

import "context"

// Pebble keeps what was deleted or overwritten in its files until a compaction happens
// to cover it, which on a quiet node is never. So the store counts it, and can force one.

// noteGarbage counts bytes that are gone from the store and still in its files.
func (t *Txn) noteGarbage(size int) {
	if t.disk.garbage.Add(uint64(size)) == uint64(size) {
		t.set([]byte(garbageKey), []byte{1})
	}
}

// Garbage estimates the bytes that Reclaim would remove. A restart keeps only whether there are any.
func (d *Disk) Garbage() uint64 { return d.garbage.Load() }

// Reclaiming reports whether Reclaim is running.
func (d *Disk) Reclaiming() bool { return d.reclaiming.Load() }

// Reclaim rewrites the tables and replaces the logs, so that no file holds what was deleted before it began.
func (d *Disk) Reclaim(ctx context.Context) error {
	d.reclaiming.Store(true)
	defer d.reclaiming.Store(false)
	garbage := d.Garbage()
	if err := d.Write(false, func(*Txn) error { return nil }); err != nil { // what was counted is applied
		return err
	}
	if err := d.compact(ctx); err != nil {
		return err
	}
	return d.Write(false, func(txn *Txn) error {
		if d.garbage.Add(-garbage) == 0 {
			txn.delete([]byte(garbageKey))
		}
		return nil
	})
}

func (d *Disk) compact(ctx context.Context) error {
	// A log that is used again keeps its old contents past the new ones.
	d.logs.noReuse.Store(true)
	defer d.logs.noReuse.Store(false)
	if err := d.flush(ctx); err != nil {
		return err
	}
	if _, err := d.FreeOldLogs(ctx); err != nil {
		return err
	}
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	// In parallel mode Pebble splits the range, so its own compactions get to run between the parts.
	return d.db.Compact(ctx, []byte{0}, []byte{0xff}, true)
}
