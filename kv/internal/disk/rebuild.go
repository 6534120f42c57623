package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/register"
)

// rebuiltPerJob keeps the writer, and the writes that wait for it, for about a millisecond.
const rebuiltPerJob = 256

// rebuild is how far the index has followed the roster's level. It is written in the same batch as
// the entries, so a crash loses no more than that batch. Nothing is stored at level 1.
type rebuild struct {
	Built  int    `json:"built"`            // the level whose terms every record has
	Toward int    `json:"toward,omitempty"` // the level that the records up to After have
	After  []byte `json:"after,omitempty"`  // a partition and a key
}

func decodeRebuild(stored []byte, err error) (rebuild, error) {
	progress := rebuild{Built: 1}
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &progress)
	}
	return progress, err
}

func (t *Txn) setRebuild(progress rebuild) {
	encoded, _ := json.Marshal(progress) // a rebuild always encodes
	t.set([]byte(rebuildKey), encoded)
	t.disk.indexLevel.Store(int64(progress.Built))
}

// IndexLevel returns the level whose terms the index has in full, once the writes queued so far are applied.
func (d *Disk) IndexLevel() int { return int(d.indexLevel.Load()) }

// reindex replaces a key's index entries, and returns the change in the count. During
// a rebuild the old value may have the entries of any level since the one that is built.
func (t *Txn) reindex(key string, old, value register.Value) int {
	level := t.view.Roster.Level()
	terms, count := t.disk.terms(level, key, value)
	var present []string // whichever level the entries are of
	var oldCount int
	for built, oldLevel := t.disk.IndexLevel(), level; oldLevel >= built; oldLevel-- {
		var oldTerms []string
		oldTerms, oldCount = t.disk.terms(oldLevel, key, old)
		for _, term := range oldTerms {
			if !slices.Contains(terms, term) {
				t.delete([]byte(string(indexSpace) + term + key))
			}
		}
		if oldLevel < level {
			oldTerms = slices.DeleteFunc(slices.Clone(oldTerms), func(term string) bool { return !slices.Contains(present, term) })
		}
		present = oldTerms
	}
	for _, term := range terms {
		if !slices.Contains(present, term) {
			t.set([]byte(string(indexSpace)+term+key), binary.AppendUvarint(make([]byte, 0, 2), uint64(len(key))))
		}
	}
	return count - oldCount
}

// RebuildIndex gives every record the entries of the roster's level, in place, so the terms that the levels share serve throughout.
func (d *Disk) RebuildIndex(ctx context.Context, pacer *clock.Pacer) error {
	for d.IndexLevel() < d.View().Roster.Level() {
		if _, low := d.Space(); low {
			return errors.New("free disk is below --min-free-disk")
		}
		if err := pacer.Do(ctx, func() error { return d.Write(false, (*Txn).rebuildSome) }); err != nil {
			return err
		}
	}
	return nil
}

// rebuildSome reads on the writer, so that no record changes between being read and being indexed.
func (t *Txn) rebuildSome() error {
	progress, err := decodeRebuild(t.find([]byte(rebuildKey)))
	if err != nil {
		return err
	}
	if level := t.view.Roster.Level(); progress.Toward != level {
		progress.Toward, progress.After = level, nil
	}
	visited := 0
	err = eachWith(t.batch, []byte{registerSpace}, progress.After, func(position, record []byte) (bool, error) {
		if state, err := register.Decode(record); err == nil { // a damaged record is in no list, and must not hold up the rest
			key := string(position[partitionKeyHead-1:])
			t.reindex(key, state.Committed, state.Committed)
			t.reschedule(key, state, state)
		}
		if visited++; visited == rebuiltPerJob {
			progress.After = bytes.Clone(position)
		}
		return visited < rebuiltPerJob, nil
	})
	if err != nil {
		return err
	}
	if visited < rebuiltPerJob {
		progress = rebuild{Built: progress.Toward}
	}
	t.setRebuild(progress)
	return nil
}
