package membership

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	seekEmpty   = 250 * time.Millisecond
	seekMissing = time.Second
	seekWhole   = 15 * time.Second
	// routineDials is how many of the seeds that answered last time are dialled every seekWhole.
	routineDials = 3
)

// Seeker keeps gossip connected. memberlist gives up on a dead node, so after a
// partition or a full stop someone must dial again: the --join addresses, and
// those where members were last seen. The same dials reach an emptied node
// before it founds a second cluster. It is a Discovery.
type Seeker struct {
	*ring.Gossip
	// Connected is for the peer server to count its connections in.
	Connected atomic.Int32

	disk   *disk.Disk
	seeds  []string
	logger *slog.Logger

	mu      sync.Mutex       // guards the two fields below
	answers map[string]error // of each seed that has been dialled
	met     ring.ID          // a cluster that some peer has belonged to

	// Only Run's goroutine uses these.
	book        addressBook
	dialling    map[string]bool // each address has one dial at a time, so a silent one holds up no other
	results     chan dialled
	peerCount   int
	seedsDue    time.Time // when to dial the seeds that answered last time
	lastRoutine int       // the place in seeds of the last that was dialled for that reason
	warned      string    // of other clusters, as last logged
	warnedAt    time.Time
}

type dialled struct {
	addr string
	err  error
}

// NewSeeker returns a seeker that has dialled nobody yet.
func NewSeeker(gossip *ring.Gossip, store *disk.Disk, seeds []string, logger *slog.Logger) (*Seeker, error) {
	book, err := loadAddressBook(store)
	return &Seeker{
		Gossip: gossip, disk: store, seeds: seeds, logger: logger, answers: map[string]error{},
		book: book, dialling: map[string]bool{}, results: make(chan dialled),
	}, err
}

// Publish implements Discovery.
func (s *Seeker) Publish(cluster ring.ID, roster uint64) {
	s.publishStanding()
	s.Gossip.Publish(cluster, roster)
}

// Reached implements Discovery.
func (s *Seeker) Reached() bool { return s.Connected.Load() > 0 }

// Unanswered implements Discovery.
func (s *Seeker) Unanswered() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A node that has met a cluster must never found one, even if its members then go away.
	for _, other := range s.Peers() {
		if other.Cluster != 0 {
			s.met = other.Cluster
		}
	}
	for _, seed := range s.seeds {
		if err, tried := s.answers[seed]; !tried {
			return seed + " to answer"
		} else if err != nil {
			return fmt.Sprintf("%s to answer: %v", seed, err)
		}
	}
	if s.met != 0 {
		return fmt.Sprintf("a member of cluster %s to answer on its peer port", s.met)
	}
	return ""
}

// Run dials until ctx ends, and closes tried once each address has been tried. It returns an
// error if this node must give way to another cluster: it would otherwise deny that cluster's links.
func (s *Seeker) Run(ctx context.Context, tried chan<- struct{}) error {
	markTried := sync.OnceFunc(func() { close(tried) })
	defer markTried()
	defer func() {
		for range s.dialling {
			<-s.results
		}
	}()
	tick := time.NewTimer(0)
	defer tick.Stop()
	for view := s.disk.View(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-view.Outdated():
			view = s.disk.View()
			s.book.update(view.Roster, s.Peer, time.Now())
			continue
		case result := <-s.results:
			delete(s.dialling, result.addr)
			if ctx.Err() != nil {
				continue // the dial failed because this node is stopping
			}
			if err := s.noteAnswer(result); err != nil {
				return err
			}
		case <-tick.C:
			if view.Empty() {
				tick.Reset(seekEmpty)
			} else {
				tick.Reset(seekMissing)
			}
			s.seek(ctx, view)
		}
		if err := s.judgeStrangers(); err != nil {
			return err
		}
		if len(s.dialling) == 0 {
			markTried()
		}
	}
}

// seek begins the dials that are due.
func (s *Seeker) seek(ctx context.Context, view *disk.View) {
	now, peers := time.Now(), s.Peers()
	s.book.update(view.Roster, s.Peer, now)
	s.publishStanding()
	missing := slices.ContainsFunc(view.Roster.Everyone(), func(member ring.Member) bool { return !s.alive(member.ID) })
	allSeeds, routine := view.Empty() || missing || len(peers) != s.peerCount, []string(nil)
	if s.peerCount = len(peers); allSeeds || now.After(s.seedsDue) {
		routine = s.nextRoutineSeeds()
		s.seedsDue = now.Add(seekWhole)
	}
	s.mu.Lock()
	answers := maps.Clone(s.answers)
	s.mu.Unlock()
	seeds := slices.DeleteFunc(slices.Clone(s.seeds), func(seed string) bool {
		return !allSeeds && answers[seed] == nil && !slices.Contains(routine, seed)
	})
	for _, addr := range slices.Concat(seeds, s.book.silent(peers), s.outranked()) {
		if !s.dialling[addr] {
			s.dialling[addr] = true
			go func() { s.results <- dialled{addr, s.Join(ctx, addr)} }()
		}
	}
}

// nextRoutineSeeds takes a few seeds in rotation. Each dial exchanges the whole list of members, so
// dialling them all would make an idle node's traffic grow with the square of a cluster that --join names in full.
func (s *Seeker) nextRoutineSeeds() (seeds []string) {
	for range min(len(s.seeds), routineDials) {
		s.lastRoutine = (s.lastRoutine + 1) % len(s.seeds)
		seeds = append(seeds, s.seeds[s.lastRoutine])
	}
	return seeds
}

func (s *Seeker) alive(id ring.ID) bool {
	_, alive := s.Peer(id)
	return alive
}

// noteAnswer logs a seed's failure when it is new. It returns it if a node that was alone is told to join another cluster.
func (s *Seeker) noteAnswer(result dialled) error {
	if !slices.Contains(s.seeds, result.addr) {
		return nil
	}
	s.mu.Lock()
	before := s.answers[result.addr]
	s.answers[result.addr] = result.err
	s.mu.Unlock()
	if result.err != nil && (before == nil || before.Error() != result.err.Error()) {
		s.logger.Warn("cannot join; will keep trying", "addr", result.addr, "cause", result.err)
	}
	if errors.Is(result.err, ring.ErrOtherCluster) && len(s.disk.View().Roster.Everyone()) == 1 {
		return fmt.Errorf("cannot join %s: %w. Check --join, or start with an empty --data-dir to join as a new node", result.addr, result.err)
	}
	return nil
}
