// Package history keeps the earlier revisions of links, in one register for each link that has any. It needs level 2.
//
// A link's own record is its newest revision, and says who made it and when. A revision is copied here before the
// link is changed. So an acknowledged change always has its entry, and a change that failed has none.
package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/link/record"
	"github.com/slugring/slugring/node/internal/store"
)

const (
	// MaxRevisions is how many revisions a link has at most, the newest included.
	MaxRevisions = 100
	// maxBytes bounds a history's register, unless a single revision is larger.
	maxBytes = 256 << 10
	// maxAttempts is for rivals that copy the same revision, which makes the outcome of a round unknown.
	maxAttempts = 3
)

var errKept = errors.New("the history has these revisions already")

// Archive is the histories of all links.
type Archive struct{ store *kv.Store }

// NewArchive returns the archive in a store.
func NewArchive(store *kv.Store) Archive { return Archive{store} }

func keyOf(l link.Link) string {
	return store.Histories.Key(string(binary.BigEndian.AppendUint64(nil, l.ID)))
}

// revisionsIn returns the revisions that a link's own record holds, newest first.
func revisionsIn(l link.Link) []link.Link {
	if l.Trashed() {
		return []link.Link{l, l.Untrashed()}
	}
	return []link.Link{l}
}

// Keep copies a committed link to its history. Doing so again is harmless.
func (a Archive) Keep(ctx context.Context, l link.Link) (err error) {
	for range maxAttempts {
		_, err = a.store.Update(ctx, keyOf(l), func(value kv.Value) ([]byte, error) { return withRevisions(value.Data, revisionsIn(l)) })
		if errors.Is(err, errKept) {
			return nil
		}
		if !errors.Is(err, kv.ErrUnavailable) || !a.store.Reachable(keyOf(l)) {
			break
		}
	}
	return err
}

// withRevisions adds to a stored history, and removes the oldest revisions that are over its bounds.
func withRevisions(stored []byte, added []link.Link) ([]byte, error) {
	history, err := decode(stored)
	if err != nil {
		return nil, err
	}
	history.LinkKey = []byte(added[0].Key())
	for _, l := range added {
		revision := &record.Revision{Number: l.LastChange().Revision, Link: l.Encode()}
		at, found := slices.BinarySearchFunc(history.Revisions, revision, func(a, b *record.Revision) int { return cmp.Compare(a.Number, b.Number) })
		if found {
			// A backup may hold a history that is newer than its link, whose next edits then use the same numbers.
			history.Revisions[at].Link = revision.Link
		} else {
			history.Revisions = slices.Insert(history.Revisions, at, revision)
		}
	}
	for len(history.Revisions) > MaxRevisions || len(history.Revisions) > 1 && history.SizeVT() > maxBytes {
		history.Revisions = history.Revisions[1:]
	}
	data, err := history.MarshalVT()
	if err == nil && bytes.Equal(data, stored) {
		return nil, errKept
	}
	return data, err
}

func decode(stored []byte) (*record.History, error) {
	var history record.History
	if err := history.UnmarshalVT(stored); err != nil {
		return nil, fmt.Errorf("read a link's history: %w", err)
	}
	return &history, nil
}

// Revisions returns a link as it is and as it was, newest first.
func (a Archive) Revisions(ctx context.Context, l link.Link) ([]link.Link, error) {
	revisions := revisionsIn(l)
	oldestInLink := revisions[len(revisions)-1].LastChange().Revision
	if oldestInLink == 1 {
		return revisions, nil
	}
	value, err := a.store.Read(ctx, keyOf(l))
	if err != nil {
		return nil, store.BeforeWrite(err)
	}
	history, err := decode(value.Data)
	if err != nil {
		return nil, err
	}
	for _, revision := range slices.Backward(history.Revisions) {
		if revision.Number >= oldestInLink || len(revisions) == MaxRevisions {
			continue
		}
		earlier, err := link.Decode(l.Name, kv.Value{Data: revision.Link})
		if err != nil {
			return nil, fmt.Errorf("revision %d of the link %q: %w", revision.Number, l.Label(), err)
		}
		revisions = append(revisions, earlier)
	}
	return revisions, nil
}

// Erase implements purge.Step. It reads even for a link that was never edited, since a failed edit leaves a copy too.
func (a Archive) Erase(ctx context.Context, purged []link.Link) error {
	return purge.Each(ctx, purged, func(ctx context.Context, l link.Link) error {
		if value, err := a.store.Read(ctx, keyOf(l)); err != nil || value.Version == 0 {
			return err
		}
		return a.store.Drop(ctx, keyOf(l), nil)
	})
}
