package backup

import (
	"context"
	"fmt"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/store"
)

// levelOf returns the lowest level of a cluster that may store a register.
// Of one that a later release wrote, all that is known is that this build's level is too low.
func levelOf(entry kv.Entry) int {
	kind := store.KindOf(entry.Key)
	if kind == nil {
		return kv.MaxLevel + 1
	}
	if name, isLink := link.NameOf(entry.Key); isLink && strings.Contains(name.Slug, "/") {
		return max(2, link.LevelOf(entry.Data))
	} else if isLink {
		return max(kind.Level, link.LevelOf(entry.Data))
	}
	return kind.Level
}

// backedUp passes over the registers that belong to one cluster, such as its admin token, and those whose records have moved.
// One of an unknown kind is passed on, so that it is refused and not silently lost.
func backedUp(visit kv.Visitor) kv.Visitor {
	return kv.Visitor{Tally: visit.Tally, Entry: func(entry kv.Entry) error {
		if kind := store.KindOf(entry.Key); kind != nil && kind.Backup == store.Local || isSpent(entry) {
			return nil
		}
		return visit.Entry(entry)
	}}
}

func (p *part) checkLevel(cluster *kv.Store) error {
	for _, entry := range p.entries {
		if level := levelOf(entry); level > kv.MaxLevel {
			return refusal.New(refusal.Conflict, "a later release wrote the %s; upgrade the cluster", describe(entry.Key)).WithCode(code.LevelTooLow)
		} else if level > cluster.Level() {
			return store.RequireLevel(cluster, level, "the "+describe(entry.Key))
		}
	}
	for _, tally := range p.tallies {
		if level := clicks.LevelOf(tally); level > kv.MaxLevel {
			return refusal.New(refusal.Conflict, "a later release wrote these statistics; upgrade the cluster").WithCode(code.LevelTooLow)
		} else if level > cluster.Level() {
			return store.RequireLevel(cluster, level, "restoring these statistics")
		}
	}
	return nil
}

// checkLevel refuses a source that the cluster could take only a part of. Nodes check each part
// too, but by then others are stored, and a first-release node checks nothing.
func (r *Restorer) checkLevel(ctx context.Context, source *Source) error {
	if source.Level <= 1 {
		return nil
	}
	if source.Level > kv.MaxLevel {
		return fmt.Errorf("nothing was restored: a later release wrote some of these records, and this one supports up to level %d; "+
			"restore them with that release", kv.MaxLevel)
	}
	var cluster client.Cluster
	err := r.Retry.Do(ctx, func() (err error) {
		cluster, err = r.Client.Cluster(ctx)
		return err
	})
	// A node that is no member yet has no level, and refuses the restore itself.
	if err != nil || cluster.Level >= source.Level || len(cluster.Nodes) == 0 {
		return err
	}
	var reasons []string
	for _, holdout := range cluster.Holdouts {
		reasons = append(reasons, holdout.Name+" "+holdout.Reason)
	}
	next := "upgrade every node of it"
	if len(reasons) > 0 {
		next = "it rises once every node is upgraded and up, but " + strings.Join(reasons, ", ")
	}
	return fmt.Errorf("nothing was restored: these records need level %d, and the cluster is at level %d; %s", source.Level, max(1, cluster.Level), next)
}

// isContent reports whether a register makes its cluster count as in use.
func isContent(key string) bool {
	kind := store.KindOf(key)
	return kind == nil || kind.Backup == store.Content
}
