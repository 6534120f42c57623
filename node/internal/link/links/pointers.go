package links

import (
	"bytes"
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store"
)

const pointersAtOnce = 256

// Pointers erases find-or-create's records, each of which holds a copy of its link.
type Pointers struct{ Store *kv.Store }

// Erase implements purge.Step.
func (p Pointers) Erase(ctx context.Context, purged []link.Link) error {
	return purge.Each(ctx, purged, func(ctx context.Context, l link.Link) error {
		key := l.Pointer
		if l.Shared {
			key = pointerKey(l)
		}
		if key == "" {
			return nil
		}
		return p.dropIf(ctx, key, func(pointer kv.Value) bool {
			named, ok := decodePointer(l.Domain, pointer.Data)
			return ok && named.ID == l.ID
		})
	})
}

// DropStale drops every pointer that no request would follow, since its link was edited, purged or replaced.
// Before level 2 a link lost track of its pointer at its first edit or its delete.
func (p Pointers) DropStale(ctx context.Context, confirm func() error) error {
	var found []kv.Entry
	drop := func() error {
		if err := confirm(); err != nil {
			return err
		}
		err := purge.Each(ctx, found, p.dropIfStale)
		found = found[:0]
		return err
	}
	err := p.Store.Walk(ctx, kv.Visitor{Entry: func(entry kv.Entry) error {
		if store.KindOf(entry.Key) != store.Pointers {
			return nil
		}
		entry.Data = bytes.Clone(entry.Data)
		if found = append(found, entry); len(found) < pointersAtOnce {
			return nil
		}
		return drop()
	}})
	if err != nil {
		return err
	}
	return drop()
}

func (p Pointers) dropIfStale(ctx context.Context, pointer kv.Entry) error {
	// A pointer does not name its domain, but only one of the default domain can be from before level 2.
	named, ok := decodePointer("", pointer.Data)
	if !ok {
		return nil
	}
	value, err := p.Store.Read(ctx, named.Key())
	if err != nil {
		return err
	}
	// With no link yet, a create may be under way. A link in the trash may be restored.
	l, err := link.Decode(named.Name, value)
	if stale := err == nil && (l.ID != named.ID || !l.Shared) || errors.Is(err, link.ErrAlias); !stale || pointerKey(named) != pointer.Key {
		return nil
	}
	return p.dropIf(ctx, pointer.Key, func(current kv.Value) bool { return current.Version == pointer.Version })
}

func (p Pointers) dropIf(ctx context.Context, key string, stale func(kv.Value) bool) error {
	err := p.Store.Drop(ctx, key, func(current kv.Value) error {
		if !stale(current) {
			return errOutrun
		}
		return nil
	})
	if errors.Is(err, errOutrun) {
		return nil
	}
	return err
}
