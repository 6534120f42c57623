package kv

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
)

var wideNodes = flag.Int("nodes", 15, "how many nodes the tests of a wide cluster run; the long run has 48")

// apart founds a cluster of nodes in three zones: a, and then n1, n2 and so on.
func apart(t *testing.T, nodes int, roundTrip time.Duration, run func(*script)) {
	inWorld(t, 1, func(w *world) {
		w.expect, w.partitions, w.zones, w.roundTrip = nodes, 16*nodes, 3, roundTrip
		s := &script{world: w, ctx: context.Background()}
		w.add("a")
		for i := 1; i < nodes; i++ {
			w.add(fmt.Sprint("n", i))
		}
		s.awaitStable(nodes)
		time.Sleep(5 * time.Second)
		run(s)
	})
}

// staying returns the running nodes that have not left.
func (w *world) staying() (lives []*life) {
	for _, m := range w.machines {
		if l := w.lifeOf(m); l != nil && !l.disk.View().Self.Removed {
			lives = append(lives, l)
		}
	}
	return lives
}

func (w *world) awaitStable(members int) {
	w.t.Helper()
	w.await(fmt.Sprint("a stable roster of ", members), 5*time.Minute, func() bool {
		lives := w.staying()
		return !slices.ContainsFunc(lives, func(l *life) bool {
			view := l.disk.View()
			return !view.Admitted() || view.Roster.Joint() || len(view.Roster.Members) != members || view.Roster.Number != lives[0].disk.View().Roster.Number
		})
	})
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

func TestAWideClusterEndsEachChangeSoonAfterItsCopy(t *testing.T) {
	slow(t)
	apart(t, *wideNodes, 150*time.Millisecond, func(s *script) {
		a := s.node("a")
		ends := func(change string, members int) {
			s.await("the change has begun", time.Minute, func() bool { return a.disk.View().Roster.Joint() })
			joint := a.disk.View().Roster.Number
			s.await("the copy is done", 5*time.Minute, func() bool {
				return a.disk.View().Roster.Number > joint || !slices.ContainsFunc(s.staying(), func(l *life) bool { return !l.repairer.Progress(joint).Transferred })
			})
			copied := time.Now()
			s.awaitStable(members)
			took := time.Since(copied)
			if s.t.Logf("%s ended %v after its copy", change, took); took > 10*time.Second || a.disk.View().Roster.Number != joint+1 {
				s.t.Errorf("that is too long, or it took more than one roster: %s", s.describe())
			}
		}
		s.must(a.Remove(s.ctx, "n1"))
		ends("a removal", *wideNodes-1)
		s.add("joiner")
		ends("a join", *wideNodes)

		s.configure = atLevel(2)
		for _, l := range s.staying() {
			s.powerCut(l.machine.name)
		}
		s.await("the level has risen", 15*time.Second, func() bool {
			return !slices.ContainsFunc(s.staying(), func(l *life) bool { return l.Level() < 2 })
		})
	})
}

// click makes every node raise its own totals of many keys once a second, until stop.
func (s *script) click(keys int) (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var nodes sync.WaitGroup
	for origin, l := range s.staying() {
		nodes.Go(func() {
			time.Sleep(s.upTo(time.Second))
			for total := uint64(1); ctx.Err() == nil; total++ {
				next := time.Now().Add(time.Second)
				tallies := make([]Tally, keys)
				for i := range tallies {
					tallies[i] = Tally{Key: fmt.Sprint("clicks", i), Origin: uint64(origin + 1), Total: total}
				}
				l.AddTallies(s.ctx, tallies)
				time.Sleep(time.Until(next))
			}
		})
	}
	return func() { cancel(); nodes.Wait() }
}

func TestRepairOfAWideClusterTellsDelayFromLoss(t *testing.T) {
	slow(t)
	apart(t, *wideNodes, 150*time.Millisecond, func(s *script) {
		var pulls atomic.Int64
		var deaf atomic.Pointer[string]
		deaf.Store(new(string))
		s.route(func(_, to string, request *wire.Request) fate {
			if request.GetPull() != nil {
				pulls.Add(1)
			}
			if to == *deaf.Load() && (request.GetAccept() != nil || request.GetCommit() != nil) {
				return lost
			}
			return delivered
		})
		defer s.click(64)()
		for second := range 24 {
			if time.Sleep(time.Second); slices.ContainsFunc(s.staying(), func(l *life) bool { return l.recency.CatchingUp() }) {
				s.t.Fatalf("a healthy node is not up to date after %d s", second)
			}
		}
		if pulls.Load() > 0 {
			s.t.Errorf("healthy nodes made %d pulls", pulls.Load())
		}

		// One lost write must still be found in a partition that never rests.
		view := s.node("a").disk.View()
		replica := s.staying()[slices.IndexFunc(s.staying(), func(l *life) bool {
			return slices.Contains(view.Replicas("clicks0").All, l.disk.ID()) && l.machine.name != "a"
		})]
		deaf.Store(&replica.machine.name)
		s.create("a", "clicks0", "link")
		s.await("the lost write is repaired", 15*time.Second, func() bool { return s.stored(replica.machine.name, "clicks0").Committed.Live() })
	})
}

func TestRivalsFarApartAllGetTheirEditsIn(t *testing.T) {
	apart(t, 3, 300*time.Millisecond, func(s *script) {
		for round := range 10 {
			var rivals sync.WaitGroup
			for _, l := range s.staying() {
				rivals.Go(func() {
					_, err := l.Create(s.ctx, fmt.Sprint("key", round), []byte(l.machine.name))
					if err != nil && !errors.Is(err, ErrTaken) {
						s.t.Errorf("round %d, on %s: %v", round, l.machine.name, err)
					}
				})
			}
			rivals.Wait()
		}
	})
}

func anything(Value) bool { return true }

func TestALookupWaitsForAMajorityThatIsFarAway(t *testing.T) {
	apart(t, 3, 300*time.Millisecond, func(s *script) {
		s.create("a", "key", "old")
		time.Sleep(time.Second)
		s.route(func(from, to string, request *wire.Request) fate {
			if to == "n2" && request.GetRead() == nil || from == "n2" && request.GetPull() != nil {
				return lost
			}
			return delivered
		})
		s.must(s.append("a", "+new"))
		time.Sleep(TrustedFor + RepairInterval)
		if value, confirmed, err := s.node("n2").Lookup(s.ctx, "key", anything); err != nil || !confirmed || string(value.Data) != "old+new" {
			s.t.Errorf("got %q, confirmed: %v, %v", value.Data, confirmed, err)
		}
	})
}

func TestRuleAReadThatOutlivesItsLookupIsApplied(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		var told atomic.Uint64
		s.reconfigure("c", func(c *Config) { c.Changed = func(_ string, value Value) { told.Store(value.Version) } })
		s.create("a", "key", "old")
		s.only("ab")
		s.must(s.append("a", "+new"))
		s.route(func(string, string, *wire.Request) fate { return held })
		if value, confirmed, err := s.node("c").Lookup(s.ctx, "key", anything); err != nil || confirmed || string(value.Data) != "old" {
			s.t.Fatalf("got %q, confirmed: %v, %v", value.Data, confirmed, err)
		}
		s.release()
		s.deliver()
		if stored := s.stored("c", "key").Committed; string(stored.Data) != "old+new" || told.Load() != 2 {
			s.t.Errorf("c holds %q, and its cache was told of version %d", stored.Data, told.Load())
		}
	})
}

func TestRuleEachPartitionIsUpToDateByItself(t *testing.T) {
	scripted(t, "abcde", "", func(s *script) {
		healthy, short := s.keyOn(s.roster, "abc", "abc"), s.keyOn(s.roster, "ade", "ade")
		a := s.node("a")
		a.repairer.Pass(s.ctx, a.disk.View())
		s.only("abc")
		time.Sleep(TrustedFor)
		if a.repairer.Pass(s.ctx, a.disk.View()) || !a.recency.CatchingUp() {
			s.t.Error("a node with a short partition is caught up")
		}
		if !a.CaughtUp(healthy) || a.CaughtUp(short) {
			s.t.Errorf("it vouches for the healthy partition: %v, and for the short one: %v", a.CaughtUp(healthy), a.CaughtUp(short))
		}
	})
}

func TestAShortPartitionNeverCostsARunningNodeItsOtherCopies(t *testing.T) {
	slow(t)
	apart(t, 15, 150*time.Millisecond, func(s *script) {
		a := s.node("a")
		view, key := a.disk.View(), ""
		for i := 0; !view.Holds(view.Table.Partition(key)) || key == "" || slices.Contains(view.Replicas(key).All, s.node("n1").disk.ID()); i++ {
			key = fmt.Sprint("key", i)
		}
		s.route(func(_, to string, _ *wire.Request) fate {
			if to == "n1" || to == "n2" {
				return held // frozen, and still alive in gossip
			}
			return delivered
		})
		for second := range 60 {
			if time.Sleep(time.Second); !a.CaughtUp(key) {
				s.t.Fatalf("a distrusts a healthy copy after %d s", second)
			}
		}
		if !a.recency.CatchingUp() {
			s.t.Error("no partition of a was short")
		}
	})
}

func TestAScanDoesNotWaitForAFrozenNodeAndMayBePartial(t *testing.T) {
	running(t, "abcde", 0, func(s *script) {
		for i := range 50 {
			s.create("a", fmt.Sprint("key", i), fmt.Sprintf("<%d>", i))
		}
		freeze := func(names ...string) {
			s.route(func(_, to string, _ *wire.Request) fate {
				if slices.Contains(names, to) {
					return held
				}
				return delivered
			})
		}
		a, query := s.node("a"), Query{Prefix: "<", Limit: 100, AllowPartial: true}
		freeze("e")
		start := time.Now()
		if page, err := a.Scan(s.ctx, query); err != nil || len(page.Entries) != 50 || page.Partial || time.Since(start) > 200*time.Millisecond {
			s.t.Errorf("with one frozen: %d entries in %v, partial: %v, %v", len(page.Entries), time.Since(start), page.Partial, err)
		}
		freeze("d", "e")
		if page, err := a.Scan(s.ctx, query); err != nil || len(page.Entries) != 50 || !page.Partial {
			s.t.Errorf("with two frozen: %d entries, partial: %v, %v", len(page.Entries), page.Partial, err)
		}
		query.AllowPartial = false
		if _, err := a.Scan(s.ctx, query); !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("a whole scan with two frozen: %v", err)
		}
	})
}

func TestATransferKeepsToItsRate(t *testing.T) {
	slow(t)
	running(t, "a", 0, func(s *script) {
		const keys, size = 64, 32 << 10
		for i := range keys {
			s.create("a", fmt.Sprint("key", i), string(make([]byte, size)))
		}
		s.configure = func(c *Config) { c.TransferRate = MinTransferRate }
		s.add("b")
		s.await("the join has begun", time.Minute, func() bool { return s.node("a").disk.View().Roster.Joint() })
		start := time.Now()
		s.awaitMembers("ab")
		if took, want := time.Since(start), keys*size/MinTransferRate*time.Second; took < want-2*time.Second || took > want+time.Second {
			s.t.Errorf("the copy took %v; want about %v", took, want)
		}
	})
}
