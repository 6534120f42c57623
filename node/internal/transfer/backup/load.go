package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

const (
	// A part's limits hold once it is unpacked.
	maxPartRecords = 10_000
	maxPartBytes   = 8 << 20
	// parallelCreates is enough for many to share each fsync and peer call.
	parallelCreates = 256
)

// part is some of a backup's records. It travels as a small backup of its own.
type part struct {
	entries []kv.Entry
	tallies []kv.Tally
	bytes   int
}

func (p *part) records() int { return len(p.entries) + len(p.tallies) }

func (p *part) addEntry(entry kv.Entry) {
	entry.Data = bytes.Clone(entry.Data)
	p.entries = append(p.entries, entry)
	p.bytes += len(entry.Key) + len(entry.Data)
}

func (p *part) addTally(tally kv.Tally) {
	tally.Detail = bytes.Clone(tally.Detail)
	p.tallies = append(p.tallies, tally)
	p.bytes += len(tally.Key) + len(tally.Detail)
}

func (p *part) encode() ([]byte, error) {
	var body bytes.Buffer
	err := archive.Write(&body, archive.Origin{}, func(visit kv.Visitor) (err error) {
		for _, entry := range p.entries {
			err = errors.Join(err, visit.Entry(entry))
		}
		for _, tally := range p.tallies {
			err = errors.Join(err, visit.Tally(tally))
		}
		return err
	})
	return body.Bytes(), err
}

func decodePart(body []byte) (*part, error) {
	p := &part{}
	checkSize := func() error {
		if p.records() > maxPartRecords || p.bytes > maxPartBytes {
			return refusal.New(refusal.TooLarge,
				"one request takes %d records or %d MiB of them; slugring restore sends a backup in parts", maxPartRecords, maxPartBytes>>20)
		}
		return nil
	}
	_, err := archive.Read(bytes.NewReader(body), backedUp(kv.Visitor{
		Entry: func(entry kv.Entry) error { p.addEntry(entry); return checkSize() },
		Tally: func(tally kv.Tally) error { p.addTally(tally); return checkSize() },
	}))
	if err != nil && !refusal.Is(err, refusal.TooLarge) {
		err = refusal.BadInput("%v", err)
	}
	return p, err
}

// Load stores an encoded part and replaces nothing, so loading it again is harmless.
func Load(ctx context.Context, store *kv.Store, id string, body []byte) (client.RestoredRecords, error) {
	p, err := decodePart(body)
	if err != nil {
		return client.RestoredRecords{}, err
	}
	if err := p.checkLevel(store); err != nil {
		return client.RestoredRecords{}, err
	}
	marker, err := store.Read(ctx, markerKey)
	if err == nil {
		_, err = markerOf(marker, id)
	}
	if err != nil {
		return client.RestoredRecords{}, err
	}
	entries, err := unpack(ctx, store, p.entries)
	if err != nil {
		return client.RestoredRecords{}, err
	}
	restored, err := createAll(ctx, store, entries)
	if err == nil {
		err = clicks.Load(ctx, store, p.tallies)
	}
	return restored, err
}

func createAll(ctx context.Context, store *kv.Store, entries []kv.Entry) (client.RestoredRecords, error) {
	var mu sync.Mutex // guards restored
	restored := client.RestoredRecords{Kept: []string{}}
	creates, failed := errgroup.WithContext(ctx)
	creates.SetLimit(parallelCreates)
	for _, entry := range entries {
		if failed.Err() != nil {
			break
		}
		creates.Go(func() error {
			held, err := create(ctx, store, entry)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil:
				restored.Added++
			case !errors.Is(err, kv.ErrTaken):
				return err
			case bytes.Equal(held.Data, entry.Data):
				restored.Present++
			default:
				restored.Kept = append(restored.Kept, describe(entry.Key))
			}
			return nil
		})
	}
	if err := creates.Wait(); err != nil {
		return restored, err
	}
	return restored, ctx.Err()
}

// create is kv's Create, which tells no node of the new value. That suits a link,
// whose absence nobody caches, but each node keeps the blocklist and the keys in memory.
func create(ctx context.Context, store *kv.Store, entry kv.Entry) (kv.Value, error) {
	if _, isLink := link.NameOf(entry.Key); isLink {
		return store.Create(ctx, entry.Key, entry.Data)
	}
	deleted, err := collection.WasDeleted(ctx, store, entry)
	if err != nil {
		return kv.Value{}, err
	}
	return store.Update(ctx, entry.Key, func(current kv.Value) ([]byte, error) {
		if current.Version > 0 || deleted {
			return nil, kv.ErrTaken
		}
		return entry.Data, nil
	})
}

func describe(key string) string {
	if name, isLink := link.NameOf(key); isLink {
		return fmt.Sprintf("link %q", name.Label())
	}
	return fmt.Sprintf("record %q", key)
}
