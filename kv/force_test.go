package kv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// raised is a scripted cluster at level 2.
func raised(t *testing.T, founders string, run func(*script)) {
	scripted(t, founders, "", func(s *script) {
		s.reconfigure(founders, atLevel(2))
		s.adopt(s.roster.AtLevel(2), founders)
		run(s)
	})
}

// force has a write nodes off, while the others talk only among themselves.
func (s *script) force(gone, survivors string) Loss {
	s.t.Helper()
	s.only(survivors)
	loss, err := s.node("a").ForceRemove(s.ctx, strings.Split(gone, ""))
	s.must(err)
	s.roster = s.node("a").disk.View().Roster
	return loss
}

func TestRuleNodesThatWereWrittenOffCannotOutvoteASurvivor(t *testing.T) {
	raised(t, "abc", func(s *script) {
		s.create("a", "key", "link")
		before := s.roster
		s.force("bc", "a")
		s.adopt(s.roster.Finish(), "a")
		// b and c are still a majority of the roster before. They remove a, and pass its count of rosters.
		s.only("bc")
		s.roster = before
		s.adopt(s.joint("", "a").Finish().AtLevel(2).AtLevel(2), "bc")
		s.create("b", "late", "acknowledged")
		s.only("abc")
		b := s.node("b")
		b.caller.Statuses(s.ctx, b.disk.View(), []ring.ID{s.node("a").disk.ID()})
		s.wantRead("a", "key", "link")

		s.powerCut("b")
		if err := (Config{}).checkAgainst(s.node("b").disk.View()); !errors.Is(err, ErrWrittenOff) {
			s.t.Errorf("b starts with %v", err)
		}
		if _, err := s.node("c").Create(s.ctx, "later", nil); !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("b still votes: %v", err)
		}
		if state := s.stored("b", "late"); string(state.Latest().Data) != "acknowledged" {
			s.t.Errorf("b holds %+v, so a restore could not bring that link back", state)
		}
	})
}

func TestRuleACommitOfAnEarlierEpochIsIgnored(t *testing.T) {
	raised(t, "abc", func(s *script) {
		before := s.roster.Number
		s.force("bc", "a")
		state := register.State{Committed: register.Value{}.Next(7, []byte("theirs"))}
		s.node("a").serve(&wire.Request{Cluster: 1, Roster: before, Call: &wire.Request_Commit{Commit: &wire.Register{Key: []byte("key"), State: state.Encode()}}}, nil)
		s.deliver()
		s.wantRead("a", "key", "")
	})
}

func TestRuleAPledgeHoldsAgainstThoseWrittenOffUntilASurvivorMovesOn(t *testing.T) {
	raised(t, "abcde", func(s *script) {
		forced, err := s.roster.Force(ring.IDs(s.members("cde")), 1)
		s.must(err)
		s.must(s.node("a").disk.Pledge(s.roster.Number, forced))
		s.powerCut("a")
		s.adopt(s.joint("", "a"), "bcde")
		a := s.node("a")
		ask := func(name string) uint64 {
			a.caller.Statuses(s.ctx, a.disk.View(), ring.IDs(s.members(name)))
			return a.disk.View().Roster.Number
		}
		if ask("c") == s.roster.Number {
			s.t.Fatal("a followed c into a roster that makes it drop its data, though b may have stored the forced one")
		}
		if ask("b") != s.roster.Number || a.disk.View().Self.Pledge != nil {
			s.t.Error("a keeps a pledge that b can no longer give")
		}
	})
}

func TestRuleEveryCopyThatIsLeftCounts(t *testing.T) {
	raised(t, "abcde", func(s *script) {
		roster := s.roster.AtLevel(2)
		roster.Copies = 5
		s.adopt(roster, "abcde")
		s.only("cde")
		s.create("c", "key", "link")
		// a and b are a majority of those that are left, and both missed it.
		s.force("de", "abc")
		s.only("ab")
		if _, err := s.node("a").Create(s.ctx, "key", []byte("another")); !errors.Is(err, ErrUnavailable) {
			s.t.Fatalf("a second create of the key: %v", err)
		}
		s.only("abc")
		s.transfer("ab")
		s.adopt(s.roster.Finish(), "abc")
		s.only("ab")
		s.wantRead("a", "key", "link")
	})
}

func TestRuleAWriteAfterAForcedRemovalOutranksThoseThatWereLost(t *testing.T) {
	raised(t, "abc", func(s *script) {
		s.create("a", "key", "old")
		s.only("bc")
		s.must(s.append("b", "+lost"))
		s.deliver()
		s.force("bc", "a")
		s.must(s.append("a", "+new"))
		if lost, next := s.stored("b", "key").Committed, s.stored("a", "key").Committed; string(next.Data) != "old+new" || next.Version <= lost.Version {
			s.t.Errorf("a cache that holds %+v would ignore %+v", lost, next)
		}
	})
}

func TestRuleTwoSidesThatForcedEachOtherOutStayApart(t *testing.T) {
	raised(t, "abcd", func(s *script) {
		s.create("a", "key", "link")
		s.force("cd", "ab")
		s.only("cd")
		_, err := s.node("c").ForceRemove(s.ctx, []string{"a", "b"})
		s.must(err)
		if err := s.node("a").disk.Adopt(s.charter, s.node("c").disk.View().Roster.Finish()); !errors.Is(err, disk.ErrFenced) {
			s.t.Errorf("a took the other side's roster with %v", err)
		}
	})
}

func TestAForcedRemovalRefusesWhatItCannotFence(t *testing.T) {
	scripted(t, "abcde", "", func(s *script) {
		s.only("abc")
		if _, err := s.node("a").ForceRemove(s.ctx, []string{"d", "e"}); !errors.Is(err, ErrLevel) {
			s.t.Errorf("at level 1: %v", err)
		}
		s.reconfigure("abcde", atLevel(2))
		s.adopt(s.roster.AtLevel(2), "abcde")
		for names, want := range map[string]string{"d": "do not answer: e", "cde": "these answer: c", "dez": `"z" is not in the roster`} {
			if _, err := s.node("a").ForceRemove(s.ctx, strings.Split(names, "")); err == nil || !strings.Contains(err.Error(), want) {
				s.t.Errorf("of %s: %v", names, err)
			}
		}
		if view := s.node("a").disk.View(); view.Roster.Epoch() != 0 || view.Self.Pledge != nil {
			s.t.Errorf("a refusal left %+v", view.Self)
		}
	})
}

// Force is used only where a plain removal is refused, so one that can never finish must not pass for under way.
func TestRuleARemovalWhoseLeaverHasDiedIsRefusedAndCanBeForced(t *testing.T) {
	raised(t, "ab", func(s *script) {
		s.create("a", "key", "link")
		s.adopt(s.joint("", "b"), "ab")
		s.must(s.node("a").Remove(s.ctx, "b"))
		s.only("a")
		if err := s.node("a").Remove(s.ctx, "b"); !errors.Is(err, ErrUnsafe) {
			s.t.Fatalf("with b gone, the removal is answered with %v", err)
		}
		s.force("b", "a")
		s.must(s.node("a").Remove(s.ctx, "b"))
		s.wantRead("a", "key", "link")
	})
}

func TestAForcedRemovalSaysWhatMayBeLostAndRestoresEveryCopy(t *testing.T) {
	const keys = 200
	running(t, "abcdef", keys, func(s *script) {
		s.reconfigure("abcdef", atLevel(2))
		s.awaitLevel("abcdef", 2)
		time.Sleep(10 * time.Second)
		a, gone, died := s.node("a"), ring.IDs(s.members("ef")), time.Now()
		s.powerOff(s.machine("e"))
		s.powerOff(s.machine("f"))
		time.Sleep(time.Minute)
		want := Loss{Names: []string{"e", "f"}, Partitions: 64, AtRisk: a.Status(s.ctx).Unavailable}
		walked := 0
		s.must(a.WalkPartial(s.ctx, Visitor{Entry: func(entry Entry) error {
			if replicas := a.disk.View().Replicas(entry.Key).All; slices.Contains(replicas, gone[0]) && slices.Contains(replicas, gone[1]) {
				want.Count++
			}
			walked++
			return nil
		}}))
		loss, err := a.AssessLoss(s.ctx)
		if want.Since = loss.Since; err != nil || walked != keys || want.Count == 0 || fmt.Sprint(loss) != fmt.Sprint(want) {
			s.t.Errorf("walked %d keys, and would lose %+v, %v; want %+v", walked, loss, err, want)
		}
		if before := died.Sub(loss.Since); before < 0 || before > 5*time.Second {
			s.t.Errorf("writes may be lost from %v before the nodes died", before)
		}

		// The proposer crashes with only some of the pledges.
		s.route(func(_, to string, request *wire.Request) fate {
			if to == "d" && request.GetPledge() != nil {
				return lost
			}
			return delivered
		})
		if _, err := a.ForceRemove(s.ctx, loss.Names); !errors.Is(err, ErrUnavailable) {
			s.t.Fatal(err)
		}
		s.powerCut("a")
		s.only("abcdef")
		s.awaitMembers("abcd")
		s.wantKeys("d", keys)
		s.await("three copies of each key", 30*time.Second, func() bool {
			var copies uint64
			for _, l := range s.staying() {
				copies += l.disk.Count()
			}
			return copies == 3*keys
		})
		s.powerOn(s.machine("e"))
		if err := <-s.node("e").Ended(); !errors.Is(err, ErrWrittenOff) {
			s.t.Errorf("e ends with %v", err)
		}
	})
}

func TestAForcedRemovalThatWasGivenUpStillWritesOffNodesThatAreBack(t *testing.T) {
	running(t, "abcd", 20, func(s *script) {
		s.reconfigure("abcd", atLevel(2))
		s.awaitLevel("abcd", 2)
		s.powerOff(s.machine("c"))
		s.powerOff(s.machine("d"))
		s.fateOf(lost, func(_, _ string, request *wire.Request) bool { return request.GetPledge() != nil })
		if _, err := s.node("a").ForceRemove(s.ctx, []string{"c", "d"}); !errors.Is(err, ErrUnavailable) {
			s.t.Fatal(err)
		}
		s.powerOn(s.machine("c"))
		s.powerOn(s.machine("d"))
		time.Sleep(5 * time.Second)
		s.only("abcd")
		s.await("c and d are written off", 30*time.Second, func() bool {
			return s.node("c").disk.View().Self.WrittenOff && s.node("d").disk.View().Self.WrittenOff
		})
		s.wantKeys("a", 20)
	})
}

func TestZonesAndReplicasChangeInOneStep(t *testing.T) {
	running(t, "abcdef", 100, func(s *script) {
		if err := s.node("a").Change(s.ctx, Change{Replicas: 5}); !errors.Is(err, ErrLevel) {
			s.t.Errorf("more replicas at level 1: %v", err)
		}
		s.reconfigure("abcdef", atLevel(2))
		s.awaitLevel("abcdef", 2)
		a := s.node("a")
		for _, bad := range []Change{{Replicas: 10}, {Replicas: -1}, {Zones: map[string]string{"a": "two words"}}} {
			if err := a.Change(s.ctx, bad); !errors.Is(err, ErrBadChange) {
				s.t.Errorf("%+v: %v", bad, err)
			}
		}
		s.must(a.Change(s.ctx, Change{Replicas: 5, Zones: map[string]string{"a": "alone", "b": "x", "c": "x", "d": "x", "e": "x", "f": "x"}}))
		s.awaitMembers("abcdef")
		var copies uint64
		status := a.Status(s.ctx)
		for _, node := range status.Nodes {
			copies += node.Count
		}
		if status.Replicas != 5 || copies != 500 || status.Nodes[0].Zone != "alone" || status.Nodes[0].Share != 1 {
			s.t.Errorf("%d copies in %+v", copies, status)
		}
		s.only("abcd")
		s.wantKeys("a", 100)
	})
}
