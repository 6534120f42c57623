package kv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

func atLevel(level int) func(*Config) {
	return func(c *Config) { c.Level, c.Version = level, fmt.Sprint("v", level) }
}

func (s *script) awaitLevel(names string, level int) {
	s.t.Helper()
	s.await(fmt.Sprint(names, " are at level ", level), time.Minute, func() bool {
		return !slices.ContainsFunc(strings.Split(names, ""), func(name string) bool { return s.node(name).Level() != level })
	})
}

// wantHeld checks that the level stays at 1, and who a blames.
func (s *script) wantHeld(want ...Holdout) {
	s.t.Helper()
	time.Sleep(15 * time.Second)
	a := s.node("a")
	if status := a.Status(s.ctx); status.Level != 1 || !slices.Equal(status.Holdouts, want) || !slices.Equal(a.Holdouts(), want) {
		s.t.Fatalf("level %d, held by %v and %v; want level 1, held by %v", status.Level, status.Holdouts, a.Holdouts(), want)
	}
}

func (s *script) wantRefusedAt(name string, level int) {
	s.t.Helper()
	s.powerOff(s.machine(name))
	s.configure = atLevel(level)
	if err := s.tryPowerOn(s.machine(name)); err == nil || !strings.Contains(err.Error(), "newer format") {
		s.t.Fatalf("%s started at level %d with %v", name, level, err)
	}
}

func TestRuleTheLevelRisesOnlyWhenEveryRunningMemberAllowsIt(t *testing.T) {
	running(t, "abc", 5, func(s *script) {
		s.reconfigure("ab", atLevel(2))
		s.wantHeld(Holdout{"c", "runs a release of level 1"})
		s.reconfigure("b", atLevel(1))
		s.reconfigure("c", atLevel(2))
		s.wantHeld(Holdout{"b", "runs a release of level 1"})
		s.reconfigure("b", func(c *Config) { c.Level, c.HoldLevel = 2, 1 })
		s.wantHeld(Holdout{"b", "has --hold-level 1"})
		s.powerOff(s.machine("c"))
		s.reconfigure("b", atLevel(2))
		s.wantHeld(Holdout{"c", "does not answer"})

		s.powerOn(s.machine("c"))
		s.must(s.node("a").AwaitLevel(s.ctx, 2))
		s.awaitLevel("abc", 2)
		if node := s.node("a").Status(s.ctx).Nodes[2]; node.Level != 2 || node.Version != "v2" || s.node("a").Holdouts() != nil {
			s.t.Errorf("c is reported as %+v, and holdouts as %v", node, s.node("a").Holdouts())
		}
		s.wantRefusedAt("c", 1)

		s.reconfigure("abc", atLevel(3))
		s.awaitLevel("abc", 3)
		s.wantRefusedAt("c", 2)
		s.wantKeys("a", 5)
	})
}

func TestRuleEveryFormatIsSyncedBeforeTheLevelIsProposed(t *testing.T) {
	running(t, "abc", 0, func(s *script) {
		// c hears of the rise and never of its outcome.
		s.route(func(from, to string, request *wire.Request) fate {
			if from == "c" || to == "c" && (request.Roster > 1 || request.GetAccept() != nil) {
				return lost
			}
			return delivered
		})
		s.reconfigure("abc", atLevel(2))
		s.awaitLevel("ab", 2)
		s.awaitLevel("c", 1)
		s.wantRefusedAt("c", 1)
	})
}

func TestRuleARiseThatStopsHalfwayIsWithdrawn(t *testing.T) {
	running(t, "abc", 5, func(s *script) {
		s.route(func(from, to string, request *wire.Request) fate {
			if (from == "c" || to == "c") && request.GetRaiseFormat() > 0 {
				return lost
			}
			return delivered
		})
		s.reconfigure("ab", atLevel(2))
		time.Sleep(5 * time.Second) // so that they try before c does
		s.reconfigure("c", atLevel(2))
		s.await("a raises its format", time.Minute, func() bool { return s.node("a").disk.Format() == 2 })
		s.reconfigure("c", atLevel(1))
		s.wantHeld(Holdout{"c", "runs a release of level 1"})
		s.reconfigure("ab", atLevel(1))
		s.wantKeys("a", 5)
	})
}

func TestRuleAnOlderNodeCannotJoinAndTheMembersSayWhy(t *testing.T) {
	var log logBuffer
	emptyNodes(t, func(c *Config) { c.Level, c.Logger = 2, log.logger() }, func(s *script) {
		s.awaitMembers("abc")
		s.wantRoster(1)
		s.awaitLevel("abc", 2)
		s.configure = atLevel(1)
		s.add("d")
		time.Sleep(20 * time.Second)
		s.wantWaiting(s.node("d"), "the cluster is at level 2")
		if lines := strings.Count(log.String(), "too old for this cluster's level; upgrade it\" name=d"); lines != 3 {
			s.t.Errorf("three members logged the refusal %d times:\n%s", lines, log.String())
		}
		s.reconfigure("d", atLevel(2))
		s.awaitMembers("abcd")
		s.awaitLevel("abcd", 2)
		s.wantRefusedAt("d", 1)
	})
}

func TestRuleTheFirstReleaseCannotPassOnARosterWithoutItsLevel(t *testing.T) {
	roster, _ := ring.Found([]ring.Member{{ID: 1, Name: "a"}})
	const firstRelease = `{"number":1,"members":[{"id":1,"name":"a","lane":0}],"nextLane":1}`
	if document := wire.EncodeRoster(roster); string(document) != firstRelease {
		t.Errorf("a roster of level 1 is %s", document)
	}
	var read ring.Roster // as the first release decodes it
	if err := json.Unmarshal(wire.EncodeRoster(roster.AtLevel(2)), &read); err == nil && read.Validate() == nil {
		t.Errorf("it takes a roster of level 2 for %+v", read)
	}
}

func TestOneHeldFounderHoldsANewCluster(t *testing.T) {
	hold := func(c *Config) {
		if c.Level = 2; c.Name == "c" {
			c.HoldLevel = 1
		}
	}
	emptyNodes(t, hold, func(s *script) {
		s.awaitMembers("abc")
		s.wantHeld(Holdout{"c", "has --hold-level 1"})
		s.reconfigure("abc", atLevel(1))
	})
}

func TestALoneNodeHasRisenWhenItOpensAndBothFormatsAreSalvaged(t *testing.T) {
	ctx, dir := context.Background(), t.TempDir()
	for level := 1; level <= MaxLevel; level++ {
		store := mustOpen(t, Config{Dir: dir, Partitions: 4, Level: level})
		_, err := store.Create(ctx, fmt.Sprint("key", level), nil)
		if err := errors.Join(err, store.Close()); err != nil || store.Level() != level {
			t.Fatalf("level %d, %v; want %d", store.Level(), err, level)
		}
		if err := store.AwaitLevel(ctx, level+1); !errors.Is(err, ErrUnavailable) {
			t.Errorf("waiting on a closed store: %v", err)
		}
		keys := 0
		salvaged, err := Salvage(ctx, []string{dir}, Visitor{Entry: func(Entry) error { keys++; return nil }})
		if err != nil || salvaged.Level != level || keys != level {
			t.Fatalf("salvaged %d keys, %+v, %v at level %d", keys, salvaged, err, level)
		}
	}
}
