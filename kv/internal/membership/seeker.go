package membership

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	addressesName = "kv/addresses"
	seekFresh     = 250 * time.Millisecond
	seekMissing   = time.Second
	seekWhole     = 15 * time.Second
)

// Seeker keeps gossip connected. memberlist gives up on a dead node, so after a
// partition or a full stop someone must dial again: the --join addresses, and
// those where the members were last seen. It is a Discovery.
type Seeker struct {
	*ring.Gossip
	disk   *disk.Disk
	seeds  []string
	logger *slog.Logger

	unanswered atomic.Pointer[string]
	// Only one goroutine at a time uses these.
	addresses map[ring.ID]string
	failures  map[string]string // of each seed, as last logged
	met       ring.ID           // a cluster that some peer has belonged to
}

// NewSeeker returns a seeker that has dialled nobody yet.
func NewSeeker(gossip *ring.Gossip, store *disk.Disk, seeds []string, logger *slog.Logger) (*Seeker, error) {
	s := &Seeker{Gossip: gossip, disk: store, seeds: seeds, logger: logger, failures: map[string]string{}}
	s.unanswered.Store(new("the --join addresses to answer"))
	var err error
	s.addresses, err = LastAddresses(store)
	return s, err
}

// LastAddresses returns the gossip address at which each member was last seen.
func LastAddresses(store *disk.Disk) (addresses map[ring.ID]string, err error) {
	stored, err := store.LoadLocal(addressesName)
	if stored != nil {
		err = json.Unmarshal(stored, &addresses)
	}
	return addresses, err
}

// Unanswered implements Discovery.
func (s *Seeker) Unanswered() string { return *s.unanswered.Load() }

// Run dials until ctx ends, and closes dialled after the first try. It returns an
// error if a node that was alone is told to join another cluster: it would
// otherwise serve on, and deny that cluster's links.
func (s *Seeker) Run(ctx context.Context, dialled chan<- struct{}) error {
	err := s.seek(ctx)
	close(dialled)
	for last := time.Now(); err == nil; {
		view, interval := s.disk.View(), seekMissing
		if view.Fresh() {
			interval = seekFresh
		}
		if !clock.Wait(ctx, clock.System{}, interval, view.Outdated()) {
			return nil
		}
		if missing := s.remember(); missing || view.Fresh() || time.Since(last) > seekWhole {
			err, last = s.seek(ctx), time.Now()
		}
	}
	return err
}

// seek dials the seeds, and the members that do not look alive. It logs the failures that it does not return.
func (s *Seeker) seek(ctx context.Context) error {
	targets := slices.Clone(s.seeds)
	for id, addr := range s.addresses {
		if _, alive := s.Peer(id); !alive && !slices.Contains(targets, addr) {
			targets = append(targets, addr)
		}
	}
	failures := make([]error, len(targets))
	var joins sync.WaitGroup
	for i, addr := range targets {
		joins.Go(func() { failures[i] = s.Join(ctx, addr) })
	}
	joins.Wait()
	var foreign error
	unanswered := ""
	for i, seed := range s.seeds {
		if failures[i] == nil {
			delete(s.failures, seed)
			continue
		}
		unanswered = fmt.Sprintf("%s to answer: %v", seed, failures[i])
		if s.failures[seed] != failures[i].Error() && ctx.Err() == nil {
			s.failures[seed] = failures[i].Error()
			s.logger.Warn("cannot join; will keep trying", "addr", seed, "cause", failures[i])
		}
		if errors.Is(failures[i], ring.ErrOtherCluster) {
			foreign = fmt.Errorf("cannot join %s: %w", seed, failures[i])
		}
	}
	// A node that has met a cluster must never found one, even if its members then go away.
	for _, other := range s.Peers() {
		s.met = cmp.Or(s.met, other.Cluster)
	}
	if s.met != 0 && unanswered == "" {
		unanswered = fmt.Sprintf("a member of cluster %s to answer on its peer port", s.met)
	}
	s.unanswered.Store(&unanswered)
	if foreign == nil || len(s.disk.View().Roster.Everyone()) != 1 {
		return nil
	}
	return fmt.Errorf("%w. Check --join, or start with an empty --data-dir to join as a new node", foreign)
}

// remember stores where the members are, and reports whether one does not look alive.
func (s *Seeker) remember() (missing bool) {
	addresses := map[ring.ID]string{}
	for _, member := range s.disk.View().Roster.Everyone() {
		other, alive := s.Peer(member.ID)
		missing = missing || !alive
		if alive {
			addresses[member.ID] = other.GossipAddr.String()
		} else if addr, known := s.addresses[member.ID]; known {
			addresses[member.ID] = addr
		}
	}
	if !maps.Equal(addresses, s.addresses) {
		encoded, _ := json.Marshal(addresses) // a map of strings always encodes
		if s.disk.SaveLocal(addressesName, encoded) == nil {
			s.addresses = addresses
		}
	}
	return missing
}
