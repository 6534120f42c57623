package viral

import (
	"context"
	"errors"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store"
)

// Claims erases the records of links' alerts. Other nodes may have raised some, so every node needs it.
type Claims struct{ Store *kv.Store }

// Erase implements purge.Step.
func (c Claims) Erase(ctx context.Context, purged []link.Link) error {
	keys := make([]string, len(purged))
	for i := range purged {
		keys[i] = claimKey(purged[i].ID)
	}
	// Few links ever have an alert, so one page of the list usually spares a read for each link.
	page, err := c.Store.Scan(ctx, kv.Query{Prefix: store.ViralClaims.ListPrefix(""), Level: 2, Limit: len(keys)})
	if err == nil && page.Next == "" {
		keys = slices.DeleteFunc(keys, func(key string) bool {
			return !slices.ContainsFunc(page.Entries, func(entry kv.Entry) bool { return entry.Key == key })
		})
	} else if err != nil && !errors.Is(err, kv.ErrUnavailable) {
		return err
	}
	return purge.Each(ctx, keys, func(ctx context.Context, key string) error {
		if claim, err := c.Store.Read(ctx, key); err != nil || claim.Version == 0 {
			return err
		}
		return c.Store.Drop(ctx, key, nil)
	})
}
