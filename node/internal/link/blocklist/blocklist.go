// Package blocklist is the cluster's list of hosts that no link may lead to.
package blocklist

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const maxHosts = 250_000

// List blocks each of its hosts and their subdomains.
type List struct {
	*collection.Moving[struct{}]
}

// Open returns the list as this node last saw it.
func Open(registry *collection.Registry) (*List, error) {
	hosts, err := collection.OpenMoving[struct{}](registry, store.Blocklist, store.BlockedHosts, maxHosts)
	return &List{hosts}, err
}

// Blocks returns the entry that blocks a destination, if any. It reads only
// memory, and for a usual host allocates nothing.
func (l *List) Blocks(destination string) (entry string, blocked bool) {
	if l.Len() == 0 {
		return "", false
	}
	for host := input.Host(destination); host != ""; _, host, _ = strings.Cut(host, ".") {
		if l.Get(host) != nil {
			return host, true
		}
	}
	return "", false
}

// Add blocks hosts, and returns them as they are stored. If it refuses one, it blocks none.
func (l *List) Add(ctx context.Context, given []string) ([]string, error) {
	if len(given) == 0 {
		return nil, refusal.InField("hosts", refusal.BadInput("hosts is empty; name a host to block"))
	}
	hosts := make([]string, len(given))
	for i, text := range given {
		var err error
		if hosts[i], err = input.BlockedHost(text); err != nil {
			return nil, refusal.InField("hosts", err)
		}
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	total := l.Len()
	for _, host := range hosts {
		if l.Get(host) == nil {
			total++
		}
	}
	if total > maxHosts {
		return nil, refusal.New(refusal.TooLarge, "the blocklist holds %d hosts; remove some first", maxHosts)
	}
	err := l.UpdateAll(ctx, hosts, func(string, *struct{}, bool) error { return nil })
	if errors.Is(err, kv.ErrTooLarge) {
		err = refusal.New(refusal.TooLarge, "at level 1 the blocklist holds 1 MiB, about 40,000 hosts; remove some first")
	}
	return hosts, err
}

// Remove unblocks a host, so that its links redirect again.
func (l *List) Remove(ctx context.Context, given string) error {
	host, err := input.BlockedHost(given)
	if err != nil {
		return err
	}
	found := false // by any round, since one whose outcome is unknown may have removed it
	err = l.Delete(ctx, host, func(entry *struct{}) error {
		if found = found || entry != nil; !found {
			return refusal.New(refusal.NotFound, "%s is not an entry of the blocklist", host)
		}
		return nil
	})
	if errors.Is(err, collection.ErrNotSpread) {
		return nil // a node that has not heard only blocks the host for longer
	}
	return err
}

// Hosts returns the entries in order, as a majority sees them.
func (l *List) Hosts(ctx context.Context) ([]string, error) {
	entries, err := l.List(ctx)
	hosts := make([]string, len(entries))
	for i, entry := range entries {
		hosts[i] = entry.Name
	}
	return hosts, err
}
