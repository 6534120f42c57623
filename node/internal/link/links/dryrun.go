package links

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
)

// placeholderPrefix starts what a dry run uses for a generated slug. No link's slug can hold it.
const placeholderPrefix = "#"

// DryRun answers creates as Service.Create would, and stores nothing. It runs the same
// code over an in-memory overlay of the store, so each create also sees those before it.
type DryRun struct{ service *Service }

// NewDryRun returns a dry run, whose memory grows with each create.
func (s *Service) NewDryRun() DryRun {
	var drawn atomic.Int64
	return DryRun{&Service{
		store: s.store, rules: s.rules, blocked: s.blocked, domains: s.domains, clock: s.clock, median: s.median, teams: s.teams, gates: Gates{KnowsCountries: s.gates.KnowsCountries},
		registers: &overlay{read: s.registers.Read, written: map[string]kv.Value{}},
		draw:      func(string) (string, error) { return placeholderPrefix + strconv.FormatInt(drawn.Add(1), 10), nil },
	}}
}

// Create is as Service.Create, but a slug that would be generated is empty.
func (d DryRun) Create(ctx context.Context, caller auth.Caller, draft Draft) (Created, error) {
	created, err := d.service.Create(ctx, caller, draft)
	if strings.HasPrefix(created.Slug, placeholderPrefix) {
		created.Slug = ""
	}
	return created, err
}

// overlay reads through to a store, and keeps its writes to itself.
type overlay struct {
	read func(ctx context.Context, key string) (kv.Value, error)

	mu      sync.Mutex // guards written
	written map[string]kv.Value
}

func (o *overlay) Read(ctx context.Context, key string) (kv.Value, error) {
	o.mu.Lock()
	value, written := o.written[key]
	o.mu.Unlock()
	if name, _ := link.NameOf(key); written || strings.HasPrefix(name.Slug, placeholderPrefix) {
		return value, nil
	}
	return o.read(ctx, key)
}

func (o *overlay) Update(ctx context.Context, key string, change func(kv.Value) ([]byte, error)) (kv.Value, error) {
	current, err := o.Read(ctx, key)
	if err != nil {
		return kv.Value{}, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if newer, written := o.written[key]; written {
		current = newer
	}
	data, err := change(current)
	if err != nil {
		return current, err
	}
	o.written[key] = kv.Value{Version: current.Version + 1, Data: data}
	return o.written[key], nil
}

func (o *overlay) Create(ctx context.Context, key string, data []byte) (kv.Value, error) {
	return o.Update(ctx, key, func(current kv.Value) ([]byte, error) {
		if current.Version > 0 {
			return nil, kv.ErrTaken
		}
		return data, nil
	})
}

func (o *overlay) Claim(ctx context.Context, key string, data []byte) (kv.Value, error) {
	return o.Create(ctx, key, data)
}
