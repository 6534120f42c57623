package links

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store"
)

// caseScanEvery is also long enough for every member to hear of level 2, and so to write its own aliases, before the scan starts.
const caseScanEvery = 2 * time.Second

// CaseScan gives lower-case aliases to the custom slugs that were stored at level 1, or come from a backup of such a cluster.
type CaseScan struct {
	Links *Service
	// Generated reports whether this cluster's generator may have made a slug.
	Generated func(slug string) bool
	// SlugLength is that of generated slugs. Another cluster's, which a restore brings, are known only by it.
	SlugLength int
	Log        *slog.Logger
}

// caseScanState is the register from which any node can go on with the scan.
type caseScanState struct {
	Restore uint64 `json:"restore"` // the version of the restore marker when the scan began
	After   []byte `json:"after"`
	Done    bool   `json:"done"`
}

// Run scans while this node is the primary of the restore marker, whose changes start the scan again. Once
// the scan is done it reads only this node's own store.
func (c CaseScan) Run(ctx context.Context) {
	cluster := c.Links.store
	if cluster.AwaitLevel(ctx, 2) != nil {
		return
	}
	var last caseScanState
	for ticks := time.Tick(caseScanEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		marker, _, _ := cluster.Local(store.RestoreMarker.Prefix)
		if !cluster.Owns(store.RestoreMarker.Prefix) || last.Done && last.Restore >= marker.Version {
			continue
		}
		var err error
		if last, err = c.scan(ctx, marker.Version); err != nil && !store.OutcomeUnknown(err) {
			c.Log.Warn("cannot make old links findable in any letter case, and keeps trying", "error", err)
		}
	}
}

func (c CaseScan) scan(ctx context.Context, restore uint64) (state caseScanState, err error) {
	cluster, key := c.Links.store, store.CaseScan.Prefix
	saved, err := cluster.Read(ctx, key)
	if err != nil {
		return state, err
	}
	if json.Unmarshal(saved.Data, &state) != nil || state.Restore < restore {
		state = caseScanState{Restore: restore}
	}
	for !state.Done && cluster.Owns(store.RestoreMarker.Prefix) {
		began := time.Now()
		page, err := cluster.Scan(ctx, kv.Query{Prefix: link.Scope{}.Prefix(""), After: string(state.After), Limit: MaxPageLinks})
		if err == nil {
			err = c.addAll(ctx, page.Entries, state.Restore > 0)
		}
		if err != nil {
			return caseScanState{}, err
		}
		state.After, state.Done = []byte(page.Next), page.Next == ""
		if _, err := cluster.Update(ctx, key, func(kv.Value) ([]byte, error) { return json.Marshal(state) }); err != nil {
			return caseScanState{}, err
		}
		select { // it rests as long as it works
		case <-ctx.Done():
		case <-time.After(time.Since(began)):
		}
	}
	return state, nil
}

func (c CaseScan) addAll(ctx context.Context, entries []kv.Entry, restored bool) error {
	var custom []link.Link
	for _, entry := range entries {
		name, _ := link.NameOf(entry.Key)
		mayBeForeign := restored && len(name.Slug) == c.SlugLength && generatedShape.MatchString(name.Slug)
		if name.Domain != "" || name.Slug == input.LowerCase(name.Slug) || mayBeForeign || c.Generated(name.Slug) || looksRandom(name.Slug) {
			continue
		}
		if l, err := link.Decode(name, entry.Value); err == nil {
			custom = append(custom, l)
		}
	}
	return purge.Each(ctx, custom, func(ctx context.Context, l link.Link) error {
		if err := c.Links.addLowerCase(ctx, l.ID, l.Name); !isUnreadable(err) {
			return err
		}
		return nil
	})
}
