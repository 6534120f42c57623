package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// running founds a cluster of nodes that do their own work, and stores some keys.
func running(t *testing.T, founders string, keys int, run func(*script)) {
	inWorld(t, 1, func(w *world) {
		w.expect, w.partitions = len(founders), 64
		s := &script{world: w, ctx: context.Background()}
		for _, name := range founders {
			w.add(string(name))
		}
		s.awaitMembers(founders)
		for i := range keys {
			_, err := s.node("a").Claim(s.ctx, fmt.Sprint("key", i), fmt.Append(nil, "link", i))
			s.must(err)
		}
		s.deliver()
		run(s)
	})
}

func (s *script) awaitMembers(names string) {
	s.t.Helper()
	s.await("the members are "+names, time.Minute, func() bool {
		return !slices.ContainsFunc(strings.Split(names, ""), func(name string) bool {
			view := s.node(name).disk.View()
			return !joined(s.node(name).Store) || view.Roster.Joint() || len(view.Roster.Members) != len(names)
		})
	})
}

func (s *script) wantKeys(name string, keys int) {
	s.t.Helper()
	for i := range keys {
		s.wantRead(name, fmt.Sprint("key", i), fmt.Sprint("link", i))
	}
}

func TestMoreEmptyNodesThanExpectedFoundOneCluster(t *testing.T) {
	for seed := range uint64(10) {
		if testing.Short() && seed > 1 {
			break
		}
		inWorld(t, seed, func(w *world) {
			w.expect, w.lossy = 2, true
			s := &script{world: w}
			for _, name := range "fedcba" {
				w.add(string(name))
				time.Sleep(w.upTo(time.Second))
			}
			time.Sleep(10 * time.Second)
			w.locked(func() { w.lossy = false })
			w.t.Log("seed", seed)
			s.awaitMembers("abcdef")
		})
	}
}

func TestFoundingWaitsForEveryJoinAddress(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		s := &script{world: w}
		for _, name := range "bcd" {
			w.add(string(name))
		}
		time.Sleep(time.Minute)
		if b := s.node("b"); !b.disk.View().Empty() || b.agent.Waiting() != "a" {
			w.t.Fatal(w.describe())
		}
		w.add("a")
		s.awaitMembers("abcd")
	})
}

func TestJoinersComeInOneChangeAndOnlyTheirShareMoves(t *testing.T) {
	slow(t)
	running(t, "abc", 500, func(s *script) {
		s.add("d")
		s.add("e")
		s.awaitMembers("abcde")
		var copies, moved uint64
		for _, m := range s.machines {
			copies += m.life.disk.Count()
			moved += m.life.Metrics().TransferRecords
		}
		ideal := s.node("d").disk.Count() + s.node("e").disk.Count()
		if roster := s.node("a").Metrics().Roster; roster != 3 || copies != 1500 || moved != ideal {
			s.t.Errorf("roster %d, %d copies, %d records moved for %d", roster, copies, moved, ideal)
		}
		s.wantKeys("e", 500)
	})
}

func TestATransferResumesAfterACrashOfEitherSide(t *testing.T) {
	slow(t)
	running(t, "abc", 500, func(s *script) {
		pulls := 0
		s.route(func(from, _ string, request *wire.Request) fate {
			if from == "d" && request.GetPull() != nil {
				if pulls++; pulls > 40 {
					return lost
				}
			}
			return delivered
		})
		s.add("d")
		time.Sleep(5 * time.Second)
		s.must(s.node("d").SaveLocal("sync", nil)) // as any write under load would
		before := s.node("d").disk.Count()
		s.powerCut("d")
		s.powerCut("a")
		s.only("abcd")
		s.awaitMembers("abcd")
		if after, again := s.node("d").disk.Count(), s.node("d").Metrics().TransferRecords; before == 0 || before+again != after {
			s.t.Errorf("d had %d keys, was sent %d more, and has %d", before, again, after)
		}
	})
}

func TestAChangeIsAbortedWhenItsJoinerDies(t *testing.T) {
	running(t, "abc", 50, func(s *script) {
		s.route(func(_, _ string, request *wire.Request) fate {
			if request.GetPull() != nil {
				return lost
			}
			return delivered
		})
		s.add("d")
		s.await("joint", time.Minute, func() bool { return s.node("a").disk.View().Roster.Joint() })
		if err := s.node("a").Remove(s.ctx, "b"); !errors.Is(err, ErrUnsafe) {
			s.t.Errorf("a second change at once: %v", err)
		}
		s.powerOff(s.machine("d"))
		s.awaitMembers("abc")
		s.wantKeys("b", 50)
		s.only("abcd")
		s.powerOn(s.machine("d"))
		s.awaitMembers("abcd")
		if lane := s.node("d").Lane(); lane != 4 {
			s.t.Errorf("d came back with lane %d", lane)
		}
	})
}

func TestRemoveDrainsWritesOffAndRefuses(t *testing.T) {
	slow(t)
	running(t, "abcde", 100, func(s *script) {
		a := s.node("a")
		if err := a.Remove(s.ctx, "z"); !errors.Is(err, ErrNoSuchMember) {
			s.t.Errorf("an unknown name: %v", err)
		}
		s.powerOff(s.machine("d"))
		s.powerOff(s.machine("e"))
		if err := a.Remove(s.ctx, "c"); !errors.Is(err, ErrUnsafe) || !strings.Contains(err.Error(), "d is down") {
			s.t.Errorf("with two down: %v", err)
		}
		if status := a.Status(s.ctx); status.Unavailable == 0 || status.Nodes[3].Alive || !status.Nodes[2].Alive {
			s.t.Errorf("status with two down: %+v", status)
		}
		s.powerOn(s.machine("d"))
		time.Sleep(2 * time.Second)
		s.must(a.Remove(s.ctx, "e"))
		s.awaitMembers("abcd")
		s.powerOn(s.machine("e"))
		for _, step := range [][2]string{{"e", "abcd"}, {"d", "abc"}, {"c", "ab"}, {"b", "a"}} {
			leaver := s.node(step[0])
			if step[0] != "e" {
				s.must(leaver.Remove(s.ctx, step[0]))
			}
			if err := <-leaver.Ended(); !errors.Is(err, ErrRemoved) {
				s.t.Fatal(err)
			}
			s.powerOff(leaver.machine)
			s.awaitMembers(step[1])
			s.wantKeys("a", 100)
		}
		if err := a.Remove(s.ctx, "a"); !errors.Is(err, ErrUnsafe) {
			s.t.Errorf("the last member: %v", err)
		}
	})
}

func TestALeaverStaysUntilTheOthersKnow(t *testing.T) {
	running(t, "ab", 10, func(s *script) {
		s.route(func(from, to string, request *wire.Request) fate {
			if request.Roster == 3 || from == "a" && request.Roster == 2 && request.GetPull() == nil {
				return lost
			}
			return delivered
		})
		b := s.node("b")
		s.must(b.Remove(s.ctx, "b"))
		s.await("b has left", time.Minute, func() bool { return b.disk.View().Self.Removed })
		select {
		case <-b.Ended():
			s.t.Fatal("b ended while a still needed its vote")
		case <-time.After(time.Minute):
		}
		s.only("ab")
		<-b.Ended()
		s.awaitMembers("a")
	})
}

func TestIdleRepairCostsTheSameWhateverIsStored(t *testing.T) {
	slow(t)
	var costs []uint64
	for _, keys := range []int{10, 1000} {
		running(t, "abc", keys, func(s *script) {
			time.Sleep(5 * time.Second)
			before := s.node("a").Metrics()
			time.Sleep(time.Minute)
			after := s.node("a").Metrics()
			costs = append(costs, (after.RepairBytes-before.RepairBytes)/(after.RepairPasses-before.RepairPasses))
		})
	}
	if costs[1] > costs[0]+2 {
		t.Errorf("bytes per pass: %v", costs)
	}
}

func TestAJoinerThatNobodyCanCallIsNotAdmitted(t *testing.T) {
	running(t, "a", 1, func(s *script) {
		s.route(func(_, to string, _ *wire.Request) fate {
			if to == "b" {
				return lost
			}
			return delivered
		})
		s.add("b")
		time.Sleep(time.Minute)
		if s.node("a").Metrics().Roster != 1 || !strings.Contains(s.node("b").agent.Waiting(), "can reach") {
			s.t.Fatal(s.describe())
		}
		s.only("ab")
		s.awaitMembers("ab")
	})
}

func TestARemovalInDoubtTakesEffectNowOrNever(t *testing.T) {
	running(t, "abcd", 1, func(s *script) {
		s.route(func(from, _ string, request *wire.Request) fate {
			if from == "a" && request.GetAccept() != nil {
				return unanswered
			}
			return delivered
		})
		ctx, cancel := context.WithTimeout(s.ctx, 20*time.Millisecond)
		defer cancel()
		if err := s.node("a").Remove(ctx, "d"); !errors.Is(err, ErrUnavailable) {
			s.t.Fatal(err)
		}
		s.only("abcd")
		s.awaitMembers("abc")
	})
}

func TestARemovalMustLeaveALiveMajorityOfMembers(t *testing.T) {
	scripted(t, "abcdef", "", func(s *script) {
		members := s.members("abcdef")
		for i := range members {
			members[i].Zone = fmt.Sprint("zone", i/2)
		}
		s.adopt(ring.Roster{Number: 2, Members: members, NextLane: 6}, "abcdef")
		s.powerOff(s.machine("e"))
		s.powerOff(s.machine("f"))
		for _, name := range "abcd" {
			s.node(string(name)).start()
		}
		a := s.node("a")
		s.must(a.Remove(s.ctx, "b"))
		s.await("b has left", time.Minute, func() bool { return !a.disk.View().Roster.Joint() })
		if err := a.Remove(s.ctx, "d"); !errors.Is(err, ErrUnsafe) || !strings.Contains(err.Error(), "e is down, f is down") {
			s.t.Fatalf("a removal that leaves two of four alive: %v", err)
		}
		s.must(a.Remove(s.ctx, "e"))
	})
}

// slowTransfer makes d's transfer take minutes, until stop. While isLost says so, it loses a request.
func (s *script) slowTransfer(isLost func(from, to string) bool) (stop func()) {
	s.route(func(from, to string, request *wire.Request) fate {
		if isLost(from, to) {
			return lost
		} else if from == "d" && request.GetPull() != nil {
			return held
		}
		return delivered
	})
	ctx, cancel := context.WithCancel(s.ctx)
	var releasing sync.WaitGroup
	releasing.Go(func() {
		for ctx.Err() == nil {
			time.Sleep(8 * time.Second)
			s.release()
		}
	})
	return func() { cancel(); releasing.Wait() }
}

func TestAMemberThatWasCutOffDoesNotAbortAHealthyJoin(t *testing.T) {
	slow(t)
	for _, length := range []time.Duration{24 * time.Second, 25 * time.Second, 26500 * time.Millisecond} {
		running(t, "abc", 50, func(s *script) {
			var cut atomic.Bool
			defer s.slowTransfer(func(from, to string) bool { return cut.Load() && (from == "c" || to == "c") })()
			s.add("d")
			s.await("the join has begun", time.Minute, func() bool { return s.node("c").disk.View().Roster.Joint() })
			cut.Store(true)
			time.Sleep(length)
			cut.Store(false)
			s.await("d has joined", 5*time.Minute, func() bool { return joined(s.node("d").Store) })
			if roster := s.node("d").disk.View().Roster; roster.Number != 3 {
				s.t.Errorf("after a cut of %v, d joined under roster %d", length, roster.Number)
			}
		})
	}
}

func TestATransferThatRereadsOneReplicaCountsAsStalled(t *testing.T) {
	slow(t)
	running(t, "abc", 200, func(s *script) {
		// d can call only a. The promises that a misses make its records differ from d's for good.
		s.route(func(from, to string, request *wire.Request) fate {
			if from == "d" && to != "a" || to == "a" && len(request.GetPrepare().GetKey()) > 0 {
				return lost
			}
			return delivered
		})
		s.add("d")
		s.await("the join has begun", time.Minute, func() bool { return s.node("b").disk.View().Roster.Joint() })
		for i := range 200 {
			if _, err := s.node("b").Create(s.ctx, fmt.Sprint("key", i), nil); !errors.Is(err, ErrTaken) {
				s.t.Fatal(err)
			}
		}
		s.await("the join has ended", 3*time.Minute, func() bool { return s.node("b").disk.View().Roster.Number > 2 })
	})
}

func TestASoleVoterAdoptsARosterThatItDecidedBeforeACrash(t *testing.T) {
	scripted(t, "a", "b", func(s *script) {
		state, _ := register.State{}.Accept(register.Ballot{Round: 2, Proposer: 1}, register.Value{}.Next(2, wire.EncodeRoster(s.joint("b", ""))))
		s.call("a", 1, &wire.Request{Call: &wire.Request_Accept{Accept: &wire.Register{State: state.Encode(), Decisive: true}}})
		s.powerOff(s.machine("b"))
		s.powerCut("a")
		s.node("a").start()
		s.await("the change is adopted, and aborted", time.Minute, func() bool { return s.node("a").disk.View().Roster.Number == 3 })
	})
}
