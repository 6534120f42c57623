package domain

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

// Default stands for the default domain wherever a host is asked for.
const Default = client.DefaultDomain

const maxDomains = 10_000

// record is a domain, under its host or Default, or a file, under that name, a slash and its path.
// They share a collection so that one index holds both.
type record struct {
	AliasOf string `json:"aliasOf,omitempty"` // a host that is no alias, or Default
	Options
	CreatedAt time.Time `json:"createdAt,omitzero"`

	Content []byte `json:"content,omitempty"`
}

// Domain is a registered host, or the default domain.
type Domain struct {
	Host      string // in ASCII, or Default
	AliasOf   string
	Aliases   []string
	CreatedAt time.Time
	// Options and Files are empty in an alias.
	Options
	Files []*File
}

// Registry is the cluster's domains, which every node keeps in memory.
type Registry struct {
	Forwarders *Forwarders

	cluster     *kv.Store
	collections *collection.Registry
	records     *collection.Collection[record]
	index       *collection.Derived[*index]
	rules       *input.Rules
	clock       *clock.Clock
}

type index struct {
	sites       map[string]*Site // by registered host
	defaultSite *Site
	domains     map[string]*Domain // by Host
	files       int
}

// Open returns the domains as this node last saved them, and has rules refuse destinations on them.
func Open(cluster *kv.Store, collections *collection.Registry, rules *input.Rules, clock *clock.Clock) (_ *Registry, err error) {
	r := &Registry{Forwarders: &Forwarders{}, cluster: cluster, collections: collections, rules: rules, clock: clock}
	if r.records, err = collection.Open[record](collections, store.Domains, 1+maxDomains+maxFiles); err != nil {
		return nil, err
	}
	if r.Forwarders.slots, err = collection.Open[struct{}](collections, store.Forwarders, forwarderSlots); err != nil {
		return nil, err
	}
	r.index = collection.Derive(r.records, r.buildIndex)
	rules.Registered = r.Has
	return r, nil
}

func (r *Registry) buildIndex(all iter.Seq2[string, *record]) *index {
	x := &index{sites: map[string]*Site{}, domains: map[string]*Domain{Default: {Host: Default}}}
	files := map[string]map[string]*File{}
	for name, stored := range all {
		host, path, isFile := strings.Cut(name, "/")
		if !isFile {
			x.domains[host] = &Domain{Host: host, AliasOf: stored.AliasOf, CreatedAt: stored.CreatedAt, Options: stored.Options}
			continue
		}
		if x.files++; files[host] == nil {
			files[host] = map[string]*File{}
		}
		files[host][path] = newFile(path, stored.Content)
	}
	for host, d := range x.domains {
		d.Files = slices.SortedFunc(maps.Values(files[host]), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
		served := d
		if target := x.domains[d.AliasOf]; target != nil {
			served, target.Aliases = target, append(target.Aliases, host)
		}
		site := &Site{Domain: storedName(served.Host), Registered: host != Default, Options: served.Options, files: files[served.Host], forwarders: r.Forwarders}
		if site.Registered {
			x.sites[host] = site
		} else {
			x.defaultSite = site
		}
	}
	for _, d := range x.domains {
		slices.Sort(d.Aliases)
	}
	return x
}

// storedName returns what the names of a domain's links have as their Domain.
func storedName(host string) string {
	if host == Default {
		return ""
	}
	return host
}

// Known is closed once this node has the cluster's domains.
func (r *Registry) Known() <-chan struct{} { return r.collections.Known() }

// Site returns the site of a request's Host header, which is the default domain unless the host is registered.
// For a host in ASCII it allocates nothing.
func (r *Registry) Site(header []byte) *Site {
	x := r.index.Get()
	if len(header) == 0 {
		return x.defaultSite
	}
	if site := x.sites[string(header)]; site != nil {
		return site
	}
	var room [256]byte
	host, _, _ := bytes.Cut(header, []byte(":"))
	if len(host) > len(room) {
		return x.defaultSite
	}
	host = room[:copy(room[:], bytes.TrimSuffix(host, []byte(".")))]
	for i, b := range host {
		if b >= utf8.RuneSelf {
			punycode, _, _ := input.Domain(string(header))
			return cmp.Or(x.sites[punycode], x.defaultSite)
		}
		if 'A' <= b && b <= 'Z' {
			host[i] += 'a' - 'A'
		}
	}
	return cmp.Or(x.sites[string(host)], x.defaultSite)
}

// IsEmpty reports whether no host is registered.
func (r *Registry) IsEmpty() bool { return len(r.index.Get().sites) == 0 }

// Has reports whether a host, in its stored spelling, is registered.
func (r *Registry) Has(host string) bool { return r.index.Get().sites[host] != nil }

// Hosts yields the registered hosts, aliases too, in no order.
func (r *Registry) Hosts() iter.Seq[string] { return maps.Keys(r.index.Get().sites) }

// Named returns the site of a host that a user typed. An empty one, Default and the base URL's host name the default domain.
func (r *Registry) Named(given string) (*Site, error) {
	x := r.index.Get()
	if given == "" {
		return x.defaultSite, nil
	}
	if site := x.sites[given]; site != nil {
		return site, nil
	}
	host, _, err := input.Domain(cmp.Or(strings.TrimSpace(given), Default))
	switch {
	case err != nil:
		return nil, err
	case x.sites[host] != nil:
		return x.sites[host], nil
	case host == Default, host == r.rules.BaseHost():
		return x.defaultSite, nil
	}
	return nil, cmp.Or[error](store.RequireLevel(r.cluster, 2, "a link on another domain"), unknown(host))
}

func unknown(host string) error {
	return refusal.New(refusal.NotFound, "the domain %s is not registered; an admin can add it with slugring domain add", host).
		WithCode(code.DomainUnknown).About(host)
}

// Get returns a domain, as a majority knows it.
func (r *Registry) Get(ctx context.Context, given string) (*Domain, error) {
	host, _, err := input.Domain(given)
	if err != nil {
		return nil, err
	}
	if _, err := r.records.Newest(ctx, host); err != nil {
		return nil, store.BeforeWrite(err)
	}
	return r.held(host)
}

func (r *Registry) held(host string) (*Domain, error) {
	if d := r.index.Get().domains[host]; d != nil {
		return d, nil
	}
	return nil, unknown(host)
}

// Confirm makes what this node holds as new as a majority's copies.
func (r *Registry) Confirm(ctx context.Context) error {
	_, err := r.records.List(ctx)
	return store.BeforeWrite(err)
}

// List returns the registered hosts in order, from this node's memory.
func (r *Registry) List() (domains []*Domain) {
	x := r.index.Get()
	for _, host := range slices.Sorted(maps.Keys(x.sites)) {
		domains = append(domains, x.domains[host])
	}
	return domains
}
