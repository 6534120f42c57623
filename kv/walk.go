package kv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Visitor receives a whole cluster's contents, partition by partition. A key's
// tallies come together. An error stops the walk, and a nil function passes over its kind.
type Visitor struct {
	Entry func(Entry) error
	Tally func(Tally) error
}

func (v Visitor) item(item disk.Item) error {
	switch value := item.Register.Latest(); {
	case item.IsTally && v.Tally != nil && !item.Tally.IsPurge():
		return v.Tally(Tally(item.Tally))
	case value.Live() && v.Entry != nil:
		return v.Entry(Entry{item.Key, valueOf(value)})
	}
	return nil
}

// prefix spares the replicas the kind of record that the visitor passes over.
func (v Visitor) prefix() []byte {
	switch {
	case v.Entry == nil:
		return disk.AllTallies()
	case v.Tally == nil:
		return disk.AllRegisters()
	}
	return nil
}

// Walk visits, once each and in bounded memory, every register and tally that was
// acknowledged before it began. It fails if a partition lacks a majority. Only ctx bounds its time.
func (s *Store) Walk(ctx context.Context, visit Visitor) error {
	return s.walk(ctx, visit, false)
}

// WalkPartial is Walk that takes a partition with no majority from the copies in reach, if there are any.
// Those may lack writes, and a value in them may never have been committed.
func (s *Store) WalkPartial(ctx context.Context, visit Visitor) error {
	return s.walk(ctx, visit, true)
}

func (s *Store) walk(ctx context.Context, visit Visitor, allowPartial bool) error {
	view := s.disk.View()
	if view.Empty() {
		return ErrUnavailable
	}
	return s.caller.Walk(ctx, view.Charter.Partitions, visit.prefix(), allowPartial, visit.item)
}

// Salvaged says how much of a cluster the salvaged directories covered.
type Salvaged struct {
	Settings   []byte
	Level      int
	Partitions int
	Minority   int // partitions with too few copies to be sure of their newest writes
	Lost       int // partitions with no whole copy
}

// Salvage walks the data directories of stopped nodes of one cluster, without changing
// them, in the same order every time. It takes a value that was accepted but not
// known to be committed, since that may have been acknowledged.
func Salvage(ctx context.Context, dirs []string, visit Visitor) (Salvaged, error) {
	var stores []*disk.Disk
	defer func() {
		for _, store := range stores {
			store.Close()
		}
	}()
	var newest *disk.View
	for _, dir := range dirs {
		store, err := disk.Open(disk.Options{Dir: dir, FS: vfs.Default, CacheBytes: defaultCacheBytes, ReadOnly: true, Level: MaxLevel, Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return Salvaged{}, err
		}
		stores = append(stores, store)
		switch view := store.View(); {
		case view.Empty():
			return Salvaged{}, fmt.Errorf("%s never joined a cluster, and holds no links", dir)
		case newest != nil && view.Charter.Cluster != newest.Charter.Cluster:
			return Salvaged{}, fmt.Errorf("%s belongs to cluster %s, and %s to cluster %s", dir, view.Charter.Cluster, dirs[0], newest.Charter.Cluster)
		case newest == nil || view.Roster.Number > newest.Roster.Number:
			newest = view
		}
	}
	if newest == nil {
		return Salvaged{}, errors.New("no data directory was given")
	}
	return salvage(ctx, stores, newest, visit)
}

func salvage(ctx context.Context, stores []*disk.Disk, newest *disk.View, visit Visitor) (Salvaged, error) {
	salvaged := Salvaged{Settings: newest.Charter.Settings, Level: newest.Roster.Level(), Partitions: newest.Charter.Partitions}
	// Losses count against a node, and not a directory: another copy of that node may be older.
	incomplete := map[ring.ID]bool{}
	for _, store := range stores {
		incomplete[store.ID()] = incomplete[store.ID()] || store.Incomplete()
	}
	for partition, replicas := range newest.Table.Partitions {
		damaged, err := salvagePartition(ctx, stores, partition, visit)
		if err != nil {
			return salvaged, err
		}
		// A directory that stopped under an older roster has missed what came after.
		present := func(id ring.ID) bool {
			return !damaged[id] && slices.ContainsFunc(stores, func(store *disk.Disk) bool { return store.ID() == id && store.View().Holds(partition) })
		}
		unsure := func(id ring.ID) bool { return !present(id) || incomplete[id] }
		if !slices.ContainsFunc(replicas.Old, present) {
			salvaged.Lost++
		} else if ring.Majority(replicas.Old, unsure) {
			salvaged.Minority++
		}
	}
	return salvaged, nil
}

// salvagePartition takes each store's copy up to any damage in it, and returns the nodes that had some.
func salvagePartition(ctx context.Context, stores []*disk.Disk, partition int, visit Visitor) (damaged map[ring.ID]bool, err error) {
	damaged = map[ring.ID]bool{}
	return damaged, quorum.MergePages(func(after []byte) (pages []*wire.Page, err error) {
		for _, store := range stores {
			page, err := store.Page(&wire.Pull{Partition: uint32(partition), After: after})
			if disk.IsDamage(err) {
				damaged[store.ID()] = true
			} else if err != nil {
				return nil, err
			}
			pages = append(pages, page)
		}
		return pages, ctx.Err()
	}, visit.item)
}
