package kv

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/ring"
)

func TestAJoinerWithTooSmallADiskDoesNotKeepAHealthyOneOut(t *testing.T) {
	slow(t)
	running(t, "abc", 200, func(s *script) {
		defer s.slowTransfer(func(string, string) bool { return false })()
		s.add("d")
		s.add("e")
		for range 1200 {
			if time.Sleep(time.Second); s.node("e").disk.Count() > 10 {
				s.machine("e").free.Store(0)
			} else {
				s.machine("e").free.Store(1)
			}
			if joined(s.node("d").Store) {
				return
			}
		}
		s.t.Errorf("after 20 minutes and %d rosters, d waits for %s", s.node("a").disk.View().Roster.Number, s.node("d").agent.Waiting())
	})
}

func TestShortSilencesDoNotKeepADeadJoinerInTheRoster(t *testing.T) {
	running(t, "abc", 50, func(s *script) {
		var cut atomic.Bool
		defer s.slowTransfer(func(string, string) bool { return cut.Load() })()
		s.add("d")
		s.await("the join has begun", time.Minute, func() bool { return s.node("a").disk.View().Roster.Joint() })
		s.powerOff(s.machine("c"))
		s.powerOff(s.machine("d"))
		for range 40 {
			time.Sleep(14 * time.Second)
			cut.Store(true)
			time.Sleep(time.Second)
			cut.Store(false)
		}
		time.Sleep(2 * time.Second)
		unreadable := 0
		for i := range 50 {
			if _, err := s.node("a").Read(s.ctx, fmt.Sprint("key", i)); err != nil {
				unreadable++
			}
		}
		if s.node("a").disk.View().Roster.Joint() {
			s.t.Errorf("the roster is joint 10 minutes after d died, and %d of 50 keys have no quorum", unreadable)
		}
	})
}

func TestARemovalIsNotFinishedWithoutALiveMajorityOfMembers(t *testing.T) {
	slow(t)
	scripted(t, "abcef", "", func(s *script) {
		members := s.members("abcef")
		for i, zone := range []string{"x", "x", "y", "z", "z"} {
			members[i].Zone = zone
		}
		s.adopt(ring.Roster{Number: 2, Members: members, NextLane: 5}, "abcef")
		s.powerOff(s.machine("e"))
		a := s.node("a")
		s.must(a.Remove(s.ctx, "b"))
		s.powerOff(s.machine("f"))
		for _, name := range "abc" {
			s.node(string(name)).start()
		}
		s.await("the change has ended", 5*time.Minute, func() bool { return !a.disk.View().Roster.Joint() })
		if err := a.Remove(s.ctx, "e"); err != nil {
			s.t.Errorf("a, b and c are up, and e cannot be written off: %v", err)
		}
	})
}
