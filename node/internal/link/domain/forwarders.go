package domain

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const forwarderSlots = 1 << 14

// Forwarders is a Bloom filter, with one hash, of the slugs of several segments that have forwarded their paths. It spares
// an unknown path a lookup for each of its prefixes. Its size is bounded and it holds no slug, so nothing is ever taken out.
type Forwarders struct {
	slots *collection.Collection[struct{}]
}

// slotOf is stored, so its results must never change.
func slotOf(name link.Name) string {
	return strconv.FormatUint(xxhash.Sum64String(name.Domain+"/"+input.LowerCase(name.Slug))%forwarderSlots, 16)
}

// Add makes visits look for a name among the prefixes of their paths. Call it before the link is stored.
func (f *Forwarders) Add(ctx context.Context, name link.Name) error {
	if !strings.Contains(name.Slug, "/") || f.slots.Get(slotOf(name)) != nil {
		return nil
	}
	_, err := f.slots.Update(ctx, slotOf(name), func(*struct{}, bool) error { return nil })
	if errors.Is(err, collection.ErrNotSpread) {
		return nil // a node that cannot confirm its copy reads the register
	}
	return err
}

func (f *Forwarders) mayHave(name link.Name) bool {
	slot, unconfirmed := f.slots.Current(context.Background(), slotOf(name))
	return slot != nil || unconfirmed != nil
}
