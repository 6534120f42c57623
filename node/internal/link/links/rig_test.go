package links

import (
	"log/slog"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store/collection"
)

var admin = auth.Caller{Principal: auth.Admin}

// rig is a service on a real store of one node.
type rig struct {
	*Service
	t testing.TB
}

func newRig(t testing.TB) rig {
	r := rig{t: t}
	cluster, err := kv.Open(kv.Config{Dir: t.TempDir(), Partitions: 4, Level: kv.MaxLevel, Schema: link.Schema{}})
	r.must(err)
	t.Cleanup(func() { _ = cluster.Close() })
	for cluster.IndexLevel() < 2 {
		time.Sleep(time.Millisecond)
	}
	rules, err := input.NewRules(nil, "")
	r.must(err)
	registry, err := collection.OpenRegistry(cluster, slog.New(slog.DiscardHandler))
	r.must(err)
	blocked, err := blocklist.Open(registry)
	r.must(err)
	now := new(clock.Clock)
	domains, err := domain.Open(cluster, registry, rules, now)
	r.must(err)
	r.Service = NewService(cluster, rules, blocked, domains, now, purge.New(cluster, now), Gates{})
	return r
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) add(caller auth.Caller, slug, team string) Created {
	r.t.Helper()
	created, err := r.Create(r.t.Context(), caller, draftOf(slug, team))
	r.must(err)
	return created
}

func draftOf(slug, team string) Draft {
	return Draft{Name: link.Name{Slug: slug}, Options: link.Options{Destination: "https://example.com/" + slug, Team: team}}
}

func user(name string, role client.Role, teams ...string) auth.Caller {
	roles := map[string]auth.Role{}
	for _, team := range teams {
		roles[team] = role
	}
	return auth.UserCaller(name+"@corp.test", false, roles)
}
