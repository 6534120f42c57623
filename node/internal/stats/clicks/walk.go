package clicks

import (
	"cmp"
	"context"
	"slices"

	"github.com/slugring/slugring/kv"
)

// Walker reads the histories of very many links, in two passes over the whole cluster.
// For each link that costs a fraction of a Read.
type Walker struct {
	// Entry is given every register during the first pass.
	Entry func(kv.Entry) error
	// Wants is asked during the second.
	Wants func(link uint64) bool
	// History is given those of the wanted links that have one.
	History func(link uint64, past *History)

	packs   []kv.Tally
	entries []packEntry // by link
}

// packEntry is where a link's counts are in one of the packs. It holds no pointer, since there can be millions.
type packEntry struct {
	link             uint64
	pack, start, end uint32
	used             bool
}

// Walk takes the packs first, for the reason that ReadEach gives.
func (w *Walker) Walk(ctx context.Context, store *kv.Store) error {
	if err := store.Walk(ctx, kv.Visitor{Entry: w.Entry, Tally: w.keepPack}); err != nil {
		return err
	}
	slices.SortFunc(w.entries, func(a, b packEntry) int { return cmp.Compare(a.link, b.link) })
	var own []kv.Tally // one link's so far
	finish := func() error {
		if len(own) == 0 {
			return nil
		}
		link, _ := linkOf(own[0].Key)
		err := w.visit(link, own)
		own = own[:0]
		return err
	}
	err := store.Walk(ctx, kv.Visitor{Tally: func(tally kv.Tally) (err error) {
		if len(own) > 0 && own[0].Key != tally.Key {
			err = finish()
		}
		if _, isLink := linkOf(tally.Key); isLink {
			own = append(own, tally)
		}
		return err
	}})
	if err == nil {
		err = finish()
	}
	for i := 0; i < len(w.entries) && err == nil; i++ {
		if !w.entries[i].used {
			err = w.visit(w.entries[i].link, nil)
		}
	}
	return err
}

func (w *Walker) keepPack(pack kv.Tally) error {
	if !IsPackKey(pack.Key) || !isPack(pack) {
		return nil
	}
	in := readDetail(pack.Detail)
	for in.More() {
		link, counts := in.Uint64(), in.Sized()
		end := len(pack.Detail) - len(in.Rest)
		w.entries = append(w.entries, packEntry{link: link, pack: uint32(len(w.packs)), start: uint32(end - len(counts)), end: uint32(end)})
	}
	w.packs = append(w.packs, pack)
	return in.err()
}

func (w *Walker) visit(link uint64, own []kv.Tally) error {
	if !w.Wants(link) {
		return nil
	}
	var copies []kv.Tally
	i, _ := slices.BinarySearchFunc(w.entries, link, func(e packEntry, link uint64) int { return cmp.Compare(e.link, link) })
	for ; i < len(w.entries) && w.entries[i].link == link; i++ {
		entry := &w.entries[i]
		pack := w.packs[entry.pack]
		copies, entry.used = append(copies, linkTally(pack, link, pack.Detail[entry.start:entry.end])), true
	}
	past, err := historyOf(withCopies(own, copies))
	if err == nil {
		w.History(link, &past)
	}
	return err
}
