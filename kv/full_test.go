package kv

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
)

// fill takes the nodes below the floor, and waits for them to notice.
func (s *script) fill(names string) {
	for _, name := range names {
		s.machine(string(name)).free.Store(0)
	}
	time.Sleep(2 * time.Second)
}

func TestAFullNodeTakesNoLinksAndAJoinerRelievesAFullCluster(t *testing.T) {
	running(t, "abc", 100, func(s *script) {
		s.fill("c")
		s.create("a", "more", "link")
		if time.Sleep(10 * time.Second); s.node("c").disk.Count() != 100 {
			s.t.Errorf("the full node holds %d", s.node("c").disk.Count())
		}
		s.fill("b")
		if _, err := s.node("a").Create(s.ctx, "refused", nil); !errors.Is(err, ErrDiskFull) {
			s.t.Errorf("a create that nobody accepted: %v", err)
		}
		if _, err := s.node("a").Claim(s.ctx, "in doubt", nil); !errors.Is(err, ErrUnavailable) || errors.Is(err, ErrDiskFull) {
			s.t.Errorf("a claim that one replica accepted: %v", err)
		}
		s.fill("a")
		s.add("d")
		s.awaitMembers("abcd")
		if held := s.node("a").disk.Count(); held >= 100 {
			s.t.Errorf("a still holds %d", held)
		}
		if err := s.node("a").Remove(s.ctx, "d"); !errors.Is(err, ErrUnsafe) || !strings.Contains(err.Error(), "low on disk") {
			s.t.Errorf("a removal onto full disks: %v", err)
		}
	})
}

func TestAFullClusterCanBeWalkedAndTakesNoValueInDoubt(t *testing.T) {
	running(t, "abc", 20, func(s *script) {
		s.fill("bc")
		if _, err := s.node("a").Claim(s.ctx, "in doubt", []byte("link")); !errors.Is(err, ErrUnavailable) {
			s.t.Fatal(err)
		}
		if _, err := s.node("a").Update(s.ctx, "key0", func(Value) ([]byte, error) { return nil, nil }); !errors.Is(err, ErrDiskFull) {
			s.t.Errorf("an edit: %v", err)
		}
		time.Sleep(time.Minute)
		for _, name := range []string{"a", "b", "c"} {
			acknowledged := 0
			s.must(s.node(name).Walk(s.ctx, Visitor{Entry: func(entry Entry) error {
				if entry.Key != "in doubt" {
					acknowledged++
				}
				return nil
			}}))
			if acknowledged != 20 || name != "a" && !s.stored(name, "in doubt").Empty() {
				s.t.Errorf("%s walked %d links, and holds %+v", name, acknowledged, s.stored(name, "in doubt"))
			}
		}
	})
}

func TestAFullClusterCommitsALinkWhoseCommitWasLost(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		_, err := s.node("a").Claim(s.ctx, "key", []byte("link"))
		s.must(err)
		for _, name := range []string{"a", "b", "c"} {
			s.machine(name).free.Store(0)
			s.powerCut(name)
		}
		if _, low := s.node("a").disk.Space(); !low || !s.stored("a", "key").Open() {
			s.t.Fatal("a should be full, and have lost the commit")
		}
		s.wantRead("a", "key", "link")
	})
}

func TestAJoinerWithTooSmallADiskIsTriedEverMoreRarely(t *testing.T) {
	slow(t)
	running(t, "a", 200, func(s *script) {
		stop := s.slowTransfer(func(string, string) bool { return false })
		s.add("d")
		failed := 0
		for range 600 {
			if time.Sleep(time.Second); s.node("d").disk.Count() > 10 {
				s.machine("d").free.Store(0)
			} else {
				s.machine("d").free.Store(1)
			}
			if _, err := s.node("a").Update(s.ctx, "probe", func(Value) ([]byte, error) { return nil, nil }); err != nil {
				failed++
			}
		}
		// Pauses of 15 s to 4 minutes fit in the ten minutes.
		if joins := s.node("a").disk.View().Roster.NextLane - 1; joins != 6 || failed > 2*int(joins) {
			s.t.Errorf("%d joins, and %d of 600 writes failed", joins, failed)
		}
		if waiting := s.node("d").Status(s.ctx).Waiting; !strings.Contains(waiting, "a pause of 8m0s") {
			s.t.Errorf("d waits for %s", waiting)
		}
		stop()
		s.only("ad")
		s.powerCut("d")
		s.awaitMembers("ad")
	})
}

func TestAPeerThatStaysBehindIsReadOnceForEachOfItsStarts(t *testing.T) {
	slow(t)
	running(t, "abc", 300, func(s *script) {
		s.fill("c")
		for i := range 100 {
			_, err := s.node("a").Claim(s.ctx, fmt.Sprint("more", i), []byte("link"))
			s.must(err)
		}
		s.must(s.node("a").SaveLocal("sync", nil))
		s.powerCut("a") // or its log of changes would show, with no pull, that it lacks nothing
		pulledIn := func(period time.Duration) uint64 {
			before := s.node("a").Metrics().RepairRecords
			time.Sleep(period)
			return s.node("a").Metrics().RepairRecords - before
		}
		pulledIn(10 * time.Second)
		if records := pulledIn(time.Minute); records > 0 {
			s.t.Errorf("a lacks nothing, and pulled %d records again", records)
		}
		s.powerCut("c")
		if pulledIn(10*time.Second) == 0 {
			s.t.Error("a did not read c after its crash")
		}
	})
}

func TestOneSlowPeerDoesNotEndTheRecencyOfAMajority(t *testing.T) {
	running(t, "abc", 50, func(s *script) {
		s.fill("c")
		s.route(func(_, to string, request *wire.Request) fate {
			if to == "c" && request.GetPull() != nil {
				return held
			}
			return delivered
		})
		s.create("a", "more", "link")
		for second := range 120 {
			if time.Sleep(time.Second); !s.node("a").CaughtUp("key0") {
				s.t.Fatalf("a is level with b, and does not trust its copy after %d s", second)
			}
		}
	})
}

func TestALinkInDoubtIsUnknownWhileOneReplicaIsDeadAndOneFull(t *testing.T) {
	running(t, "abc", 0, func(s *script) {
		s.fill("c")
		s.route(func(_, _ string, request *wire.Request) fate {
			if request.GetCommit() != nil {
				return lost
			}
			return delivered
		})
		_, err := s.node("a").Claim(s.ctx, "key", []byte("link"))
		s.must(err)
		s.powerOff(s.machine("a"))
		s.only("bc")
		lookUp := func() (Value, error) {
			value, _, err := s.node("b").Lookup(s.ctx, "key", func(Value) bool { return true })
			return value, err
		}
		if value, err := lookUp(); err == nil {
			s.t.Errorf("got %+v, which no majority can vouch for", value)
		}
		s.machine("c").free.Store(1)
		s.await("the link is read", time.Minute, func() bool {
			value, _ := lookUp()
			return string(value.Data) == "link"
		})
	})
}
