package history

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store"
)

const checkedAtOnce = 256

// owned is the key of a history and the name of its link.
type owned struct {
	key  string
	link link.Name
}

// DropStale drops every history whose link was purged or replaced. A restore can bring such a history back.
// It suits purge.Cleanup.
func (a Archive) DropStale(ctx context.Context, confirm func() error) error {
	var found []owned
	drop := func() error {
		if err := confirm(); err != nil {
			return err
		}
		err := purge.Each(ctx, found, a.dropIfStale)
		found = found[:0]
		return err
	}
	err := a.store.Walk(ctx, kv.Visitor{Entry: func(entry kv.Entry) error {
		if store.KindOf(entry.Key) != store.Histories {
			return nil
		}
		history, _ := decode(entry.Data) // one that cannot be read names no link, and stays
		if name, ok := link.NameOf(string(history.GetLinkKey())); ok {
			found = append(found, owned{entry.Key, name})
		}
		if len(found) < checkedAtOnce {
			return nil
		}
		return drop()
	}})
	if err != nil {
		return err
	}
	return drop()
}

func (a Archive) dropIfStale(ctx context.Context, history owned) error {
	value, err := a.store.Read(ctx, history.link.Key())
	if err != nil {
		return err
	}
	// A link that is absent may come with a later restore.
	l, err := link.Decode(history.link, value)
	if stale := err == nil && (l.Purged || keyOf(l) != history.key) || errors.Is(err, link.ErrAlias); !stale {
		return nil
	}
	return a.store.Drop(ctx, history.key, nil)
}
