package kv

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Each test here holds one rule without which a link is lost, doubled or hidden.

func TestRuleAnAbortedJoinersLaneIsNotGivenAgain(t *testing.T) {
	scripted(t, "abc", "de", func(s *script) {
		joint := s.joint("d", "")
		s.adopt(joint.Abort(), "abc")
		first, _ := ring.Find(joint.Members, s.node("d").disk.ID())
		second, _ := ring.Find(s.joint("e", "").Members, s.node("e").disk.ID())
		if first.Lane == second.Lane {
			s.t.Fatalf("both joiners got lane %d", first.Lane)
		}
	})
}

func TestRuleAReplacementUnderTheSameNameIsAChange(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.only("ac")
		s.create("a", "key", "link")
		former := s.node("c").disk.ID()
		s.wipe(s.machine("c"))
		s.powerOn(s.machine("c"))
		joint, err := s.roster.Change(s.members("c"), []ring.ID{former})
		s.must(err)
		s.only("abc")
		s.adopt(joint, "abc")
		s.transfer("abc")
		s.adopt(joint.Finish(), "abc")
		s.only("bc")
		s.wantRead("c", "key", "link")
	})
}

func TestRuleAClaimThatDidNotWinIsFinished(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		// Both peers have promised, and so refuse the claim that only its own node accepts.
		s.call("b", 1, prepareCall(2))
		s.call("c", 1, prepareCall(2))
		if _, err := s.node("a").Claim(s.ctx, "key", []byte("mine")); err != nil {
			s.t.Fatalf("the claim gave up with %v, and its value can still commit beside the next one drawn", err)
		}
		s.wantRead("b", "key", "mine")

		s.only("bc")
		s.create("b", "other", "theirs")
		s.only("abc")
		if value, err := s.node("a").Claim(s.ctx, "other", []byte("mine")); !errors.Is(err, ErrTaken) || string(value.Data) != "theirs" {
			s.t.Fatalf("got %q, %v", value.Data, err)
		}
		s.only("ab")
		s.wantRead("a", "other", "theirs")
	})
}

func TestRuleAnEditThatMayHaveLandedIsNotAppliedAgain(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.create("a", "key", "0")
		s.route(func(from, _ string, request *wire.Request) fate {
			if from == "a" && request.GetAccept() != nil {
				return unanswered
			}
			return delivered
		})
		outcome := make(chan error, 1)
		go func() { outcome <- s.append("a", "a") }()
		s.deliver()
		s.must(s.append("b", "b"))
		s.only("abc")
		if err := <-outcome; !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("the edit ended with %v, and cannot know", err)
		}
		s.wantRead("c", "key", "0ab")
	})
}

func TestRuleAJointRosterNeedsBothMajorities(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		joint := s.joint("d", "a")
		s.adopt(joint, "abcd")
		for _, side := range []string{"ab", "cd"} { // a majority of the old alone, then of the new alone
			s.only(side)
			if _, err := s.node(side[1:]).Create(s.ctx, "key", nil); !errors.Is(err, ErrUnavailable) {
				s.t.Errorf("a create among %s: %v", side, err)
			}
			if _, err := s.node(side[1:]).Read(s.ctx, "key"); !errors.Is(err, ErrUnavailable) {
				s.t.Errorf("a read among %s: %v", side, err)
			}
		}
		s.only("bc")
		s.create("b", "key", "link")
	})
}

func TestRuleAReplicaThatIsAheadRefuses(t *testing.T) {
	scripted(t, "abc", "de", func(s *script) {
		joint := s.joint("de", "")
		key := s.keyOn(joint, "abc", "bde")
		s.only("bcde")
		s.adopt(joint, "bcde")
		s.transfer("bcde")
		s.adopt(joint.Finish(), "bcde")
		// a slept through the change. With b it is a majority of replicas that no longer count.
		s.only("ab")
		if _, err := s.node("a").Claim(s.ctx, key, []byte("stale")); err == nil {
			s.only("de")
			s.wantRead("d", key, "stale")
		}
		if number := s.node("a").disk.View().Roster.Number; number != 3 {
			s.t.Errorf("a has roster %d after being refused", number)
		}
	})
}

func TestRuleAReplicaThatIsBehindStoresTheRosterFirst(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		joint := s.joint("d", "a")
		key := s.keyOn(joint, "abc", "bcd")
		// This accept is queued, and not yet synced, when the pull arrives.
		early := acceptCall(key, 2, "link")
		early.Cluster, early.Roster = 1, 1
		s.node("b").serve(early, func(*wire.Reply) {})
		pull := &wire.Pull{Partition: uint32(s.node("b").disk.View().Table.Partition(key))}
		reply := s.call("b", 2, &wire.Request{RosterDocument: wire.EncodeRoster(joint), Call: &wire.Request_Pull{Pull: pull}})
		if len(reply.GetPage().GetRecords()) != 1 {
			s.t.Fatalf("the pull missed a call under the older roster: %v", reply)
		}
		// On c no other write syncs the roster by chance.
		s.call("c", 2, &wire.Request{RosterDocument: wire.EncodeRoster(joint), Call: &wire.Request_Pull{Pull: pull}})
		s.powerCut("c")
		if reply := s.call("c", 1, acceptCall(key, 3, "behind the transfer's back")); reply.Code != wire.Reply_AHEAD {
			s.t.Fatalf("a call under the older roster got %v", reply)
		}
	})
}

func TestRuleARoundNeverSpansTwoRosters(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		joint := s.joint("d", "a")
		prepared := map[uint64]bool{}
		s.route(func(_, _ string, request *wire.Request) fate {
			if request.GetPrepare() != nil {
				prepared[request.Roster] = true
			} else if request.GetAccept() != nil && !prepared[request.Roster] {
				s.t.Errorf("an accept under roster %d follows no prepare under it", request.Roster)
			}
			if request.Roster == 1 {
				return held
			}
			return delivered
		})
		outcome := make(chan error, 1)
		go func() { _, err := s.node("b").Create(s.ctx, "key", []byte("link")); outcome <- err }()
		s.deliver()
		s.adopt(joint, "b")
		s.release()
		s.must(<-outcome)
		s.wantRead("d", "key", "link")
	})
}

func TestRuleReplicasThatStayCopyToo(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		s.only("ab")
		s.create("a", "key", "link")
		// c missed the write. With d, which has not copied yet, it will be a majority.
		s.only("abcd")
		joint := s.joint("d", "a")
		s.adopt(joint, "abcd")
		s.transfer("bc")
		s.adopt(joint.Finish(), "abcd")
		s.only("cd")
		s.wantRead("d", "key", "link")
	})
}

func TestRuleTransferCarriesPromises(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		s.call("a", 1, prepareCall(9))
		s.call("b", 1, prepareCall(9))
		joint := s.joint("d", "a")
		s.adopt(joint, "abcd")
		s.transfer("bcd")
		s.adopt(joint.Finish(), "abcd")
		for _, name := range []string{"c", "d"} {
			if reply := s.call(name, 3, acceptCall("key", 5, "outbid")); reply.Code != wire.Reply_REFUSED {
				s.t.Errorf("%s took a ballot that a majority had promised to refuse: %v", name, reply)
			}
		}
	})
}

func TestRuleADropIsPartOfStoringTheRoster(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		joint := s.joint("d", "")
		key := s.keyOn(joint, "abc", "bcd")
		s.create("a", key, "link")
		s.adopt(joint, "abcd")
		s.transfer("abcd")
		s.adopt(joint.Finish(), "bcda")
		s.powerCut("a")
		if state := s.stored("a", key); !state.Empty() || s.node("a").disk.Count() != 0 {
			s.t.Fatalf("a has the roster and still holds %+v: a drop made later could take what it is given next", state)
		}
		back := s.joint("", "d")
		s.adopt(back, "abcd")
		s.transfer("abc")
		s.adopt(back.Finish(), "abcd")
		s.powerCut("a")
		if state := s.stored("a", key); string(state.Committed.Data) != "link" {
			s.t.Fatalf("a got the partition back and holds %+v", state)
		}
	})
}

func TestAnAcknowledgedWriteSurvivesAPowerCutOfAll(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		for _, key := range []string{"1", "2", "3", "4", "5", "6"} {
			_, err := s.node("a").Claim(s.ctx, key, []byte("link"))
			s.must(err)
			for _, name := range []string{"a", "b", "c"} {
				s.powerCut(name)
			}
			s.wantRead("c", key, "link")
		}
	})
}

func TestAnAnswerThatChangesNothingStillSyncs(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		clicks := []Tally{{Key: "key", Origin: 1, Total: 7}}
		s.only("ab")
		s.node("a").AddTallies(s.ctx, clicks)
		s.only("abc")
		s.node("c").repairer.Pass(s.ctx, s.node("c").disk.View()) // repair does not sync
		s.only("ac")
		if failed := s.node("a").AddTallies(s.ctx, clicks); failed != nil {
			s.t.Fatal("not acknowledged")
		}
		s.powerCut("c")
		if summary := s.node("c").disk.Summary(s.node("c").disk.View().Table.Partition("key")); summary.Records != 1 {
			s.t.Fatal("c acknowledged a tally that it then lost")
		}
	})
}

func TestOneBallotOnAMajorityIsNotCommitted(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.call("a", 1, acceptCall("key", 2, "loser"))
		// A rival prepared on b and c and saw nothing. Then b got a copy of a's record.
		s.call("b", 1, prepareCall(3))
		s.call("c", 1, prepareCall(3))
		s.only("ab")
		s.adopt(s.joint("", "c"), "abc")
		s.transfer("b")
		if state := s.stored("b", "key"); !state.Open() || state.Committed.Version != 0 {
			s.t.Fatalf("b holds %+v", state)
		}
		s.route(func(_, _ string, request *wire.Request) fate {
			if request.GetRead() != nil {
				return delivered
			}
			return lost
		})
		if value, err := s.node("a").Read(s.ctx, "key"); !errors.Is(err, ErrUnavailable) {
			s.t.Fatalf("read %q, %v without a round", value.Data, err)
		}
	})
}

func TestACutOffNodeServesWhatItKnowsAndDeniesNothing(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.create("a", "held", "link")
		s.only("ab")
		s.create("a", "missed", "link")
		if value, confirmed, err := s.node("c").Lookup(s.ctx, "held", anything); err != nil || confirmed || string(value.Data) != "link" {
			s.t.Errorf("held: %q, %v", value.Data, err)
		}
		for _, key := range []string{"missed", "unknown"} {
			if value, _, err := s.node("c").Lookup(s.ctx, key, anything); !errors.Is(err, ErrUnavailable) {
				s.t.Errorf("%s: %+v, %v", key, value, err)
			}
		}
		if !s.stored("c", "unknown").Empty() {
			s.t.Error("a miss stored something")
		}
	})
}

func TestANodeThatWasAwayDoesNotServeAnOldValue(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.create("a", "key", "old")
		c := s.node("c")
		c.repairer.Pass(s.ctx, c.disk.View())
		if _, ok, _ := c.Local("key"); !ok || !c.CaughtUp("key") {
			s.t.Fatal("a node that is caught up does not use its own copy")
		}
		s.only("ab")
		s.must(s.append("a", "+new"))
		time.Sleep(15 * time.Second)
		s.only("abc")
		if value, ok, _ := c.Local("key"); ok || c.CaughtUp("key") {
			s.t.Errorf("it vouches for %q", value.Data)
		}
		if value, confirmed, err := c.Lookup(s.ctx, "key", func(Value) bool { return true }); err != nil || !confirmed || string(value.Data) != "old+new" {
			s.t.Errorf("got %q, %v", value.Data, err)
		}
		c.repairer.Pass(s.ctx, c.disk.View())
		if value, ok, _ := c.Local("key"); !ok || string(value.Data) != "old+new" {
			s.t.Errorf("after repair it has %q, %v", value.Data, ok)
		}
	})
}

func TestARefusedEditBuriesWhatItOffered(t *testing.T) {
	operation := register.Operation{ID: 7}
	committed := register.State{Committed: register.Value{}.Next(1, []byte("old"))}
	operation.Change = func(register.Value) ([]byte, error) { return []byte("new"), nil }
	if _, err := operation.Plan(committed, 0); err != nil {
		t.Fatal(err)
	}
	operation.Change = func(register.Value) ([]byte, error) { return nil, errGone }
	if plan, err := operation.Plan(committed, 0); err != nil || !plan.Needed || string(plan.Value.Data) != "old" {
		t.Fatalf("got %+v, %v", plan, err)
	}
}

func TestASoleReplicaShowsNothingBeforeItIsSynced(t *testing.T) {
	scripted(t, "a", "", func(s *script) {
		for i := range 20 {
			a, key := s.node("a"), fmt.Sprint("key", i)
			go func() { _, _ = a.Claim(s.ctx, key, []byte("link")) }() // the power is cut under it
			for _, seen, _ := a.Local(key); !seen; _, seen, _ = a.Local(key) {
				time.Sleep(100 * time.Microsecond)
			}
			s.powerCut("a")
			s.wantRead("a", key, "link")
		}
	})
}

func TestANewReplicaDoesNotVouchBeforeItIsRepaired(t *testing.T) {
	scripted(t, "abc", "d", func(s *script) {
		s.create("a", "key", "old")
		joint, d := s.joint("d", "a"), s.node("d")
		s.adopt(joint, "abcd")
		s.transfer("bcd")
		s.only("abc")
		s.must(s.append("b", "+new"))
		s.only("abcd")
		d.repairer.Pass(s.ctx, d.disk.View())
		s.adopt(joint.Finish(), "abcd")
		if value, ok, _ := d.Local("key"); ok || d.CaughtUp("key") {
			s.t.Errorf("it vouches for %q", value.Data)
		}
	})
}

func TestOnlyAMajoritySaysThatAKeyIsDeleted(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.create("a", "key", "live")
		s.node("c").repairer.Pass(s.ctx, s.node("c").disk.View())
		s.only("ab")
		s.must(s.append("a", tombstone))
		s.deliver()
		// b makes it again, and a accepts but is not told of the commit. c has missed both.
		s.route(func(from, to string, request *wire.Request) fate {
			if request.GetCommit() != nil || from == "b" && to == "c" || from == "a" && to == "b" && request.GetRead() != nil {
				return lost
			}
			return delivered
		})
		s.must(s.append("b", "again"))
		value, _, err := s.node("a").Lookup(s.ctx, "key", func(value Value) bool { return !strings.HasSuffix(string(value.Data), tombstone) })
		if err != nil || value.Version != 3 {
			s.t.Errorf("got %q, %v", value.Data, err)
		}
	})
}

func TestALookupAsksItsOwnZoneFirst(t *testing.T) {
	scripted(t, "abcdef", "", func(s *script) {
		members := s.members("abcdef")
		for i := range members {
			members[i].Zone = fmt.Sprint("zone", i/2)
		}
		s.adopt(ring.Roster{Number: 2, Members: members, NextLane: 6}, "abcdef")
		s.node("b").repairer.Pass(s.ctx, s.node("b").disk.View())
		key := s.keyOn(s.roster, "bce", "bce")
		s.create("c", key, "link")
		s.route(func(_, to string, _ *wire.Request) fate {
			if to != "b" {
				s.t.Errorf("a asked %s", to)
			}
			return delivered
		})
		if value, _, err := s.node("a").Lookup(s.ctx, key, func(Value) bool { return true }); err != nil || string(value.Data) != "link" {
			s.t.Errorf("got %q, %v", value.Data, err)
		}
	})
}
