// Package blocklist is the cluster's list of hosts that no link may lead to.
package blocklist

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

// List blocks each of its hosts and their subdomains.
type List struct {
	*mirror.Mirror[hostSet]
}

type hostSet map[string]struct{}

// Open returns the list as this node last saw it.
func Open(store *kv.Store) (*List, error) {
	hosts, err := mirror.Open[hostSet](store, "blocklist")
	return &List{hosts}, err
}

// Blocks returns the entry that blocks a destination, if any. It reads only
// memory, and for a usual host allocates nothing.
func (l *List) Blocks(destination string) (entry string, blocked bool) {
	hosts := l.Get()
	if len(hosts) == 0 {
		return "", false
	}
	for host := input.Host(destination); host != ""; _, host, _ = strings.Cut(host, ".") {
		if _, ok := hosts[host]; ok {
			return host, true
		}
	}
	return "", false
}

// Add blocks hosts, all or none, and returns them as they are stored.
func (l *List) Add(ctx context.Context, given []string) ([]string, error) {
	if len(given) == 0 {
		return nil, refusal.BadInput("hosts is empty; name a host to block")
	}
	added := hostSet{}
	for _, text := range given {
		host, err := input.BlockedHost(text)
		if err != nil {
			return nil, err
		}
		added[host] = struct{}{}
	}
	err := l.Update(ctx, func(hosts *hostSet) error {
		if *hosts == nil {
			*hosts = hostSet{}
		}
		maps.Copy(*hosts, added)
		return nil
	})
	if errors.Is(err, kv.ErrTooLarge) {
		err = refusal.New(refusal.TooLarge, "the blocklist holds 1 MiB, about 40,000 hosts; remove some first")
	}
	return added.sorted(), err
}

// Remove unblocks a host, so that its links redirect again.
func (l *List) Remove(ctx context.Context, given string) error {
	host, err := input.BlockedHost(given)
	if err != nil {
		return err
	}
	found := false // by any round, since one whose outcome is unknown may have removed it
	err = l.Update(ctx, func(hosts *hostSet) error {
		_, listed := (*hosts)[host]
		if found = found || listed; !found {
			return refusal.New(refusal.NotFound, "%s is not an entry of the blocklist", host)
		}
		delete(*hosts, host)
		return nil
	})
	if errors.Is(err, mirror.ErrNotSpread) {
		return nil // a node that has not heard only blocks the host for longer
	}
	return err
}

// Hosts returns the entries in order, as a majority sees them.
func (l *List) Hosts(ctx context.Context) ([]string, error) {
	hosts, err := l.Read(ctx)
	return hosts.sorted(), err
}

func (h hostSet) sorted() []string {
	hosts := slices.AppendSeq(make([]string, 0, len(h)), maps.Keys(h))
	slices.Sort(hosts)
	return hosts
}
