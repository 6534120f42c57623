package kv

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// logBuffer is a log that a test can read while nodes write it.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(b, nil)) }

func (s *script) wantWaiting(l *life, want string) {
	s.t.Helper()
	if waiting := l.Status(s.ctx).Waiting; joined(l.Store) || !strings.Contains(waiting, want) {
		s.t.Fatalf("%s should wait for %q\n%s", l.machine.name, want, s.describe())
	}
}

func (s *script) wantRoster(number uint64) {
	s.t.Helper()
	if s.node("a").disk.View().Roster.Number != number {
		s.t.Fatalf("the roster should be number %d\n%s", number, s.describe())
	}
}

// reconfigure restarts the named nodes, and starts all later ones, with a change to their Config.
func (s *script) reconfigure(names string, change func(*Config)) {
	s.configure = change
	for _, name := range names {
		s.powerCut(string(name))
	}
}

func TestAJoinerThatFailsItsCheckIsNeverInARoster(t *testing.T) {
	running(t, "abc", 10, func(s *script) {
		s.configure = func(c *Config) {
			c.CheckJoin = func(ctx context.Context) error {
				if value, err := s.node("d").Read(ctx, "invited"); err != nil || value.Version == 0 {
					return errors.New("an invitation")
				}
				return nil
			}
		}
		s.add("d")
		time.Sleep(time.Minute)
		s.powerCut("d") // it has the cluster's charter by now
		time.Sleep(time.Minute)
		s.wantRoster(1)
		s.wantWaiting(s.node("d"), "an invitation")
		s.create("a", "invited", "d")
		s.awaitMembers("abcd")
	})
}

func TestAJoinerThatRestartsAndFailsItsCheckIsAborted(t *testing.T) {
	running(t, "abc", 50, func(s *script) {
		stop := s.slowTransfer(func(string, string) bool { return false })
		s.add("d")
		s.await("the join has begun", time.Minute, func() bool { return s.node("d").disk.View().Roster.Joint() })
		s.reconfigure("d", func(c *Config) { c.CheckJoin = func(context.Context) error { return errors.New("the right token") } })
		stop()
		s.only("abcd")
		time.Sleep(5 * time.Minute)
		s.wantRoster(3)
		s.wantWaiting(s.node("d"), "the right token")

		s.powerCut("a") // a member is not checked
		s.awaitMembers("abc")
	})
}

// The rule must hold if either side keeps it, since the other may run the first release.
func TestAMemberIsReplacedOnlyAfterItsTimeAndThenFails(t *testing.T) {
	slow(t)
	const after = 30 * time.Second
	for name, waits := range map[string]struct{ members, twin time.Duration }{"members": {after, 0}, "twin": {0, after}} {
		t.Run(name, func(t *testing.T) {
			running(t, "abc", 50, func(s *script) {
				s.reconfigure("abc", func(c *Config) { c.ReplaceAfter = waits.members })
				s.configure = func(c *Config) { c.ReplaceAfter = waits.twin }
				s.add("c")
				member, twin := s.machines[2], s.lifeOf(s.machines[3])
				time.Sleep(time.Minute)
				s.wantWaiting(twin, "--name")
				for range 3 {
					s.powerOff(member)
					time.Sleep(5 * time.Second)
					s.node("a").jump(time.Hour)
					twin.jump(time.Hour)
					time.Sleep(after - 12*time.Second)
					s.powerOn(member)
					time.Sleep(5 * time.Second)
				}
				s.wantRoster(1)

				s.powerOff(member)
				s.await("the twin has its place", after+10*time.Second, func() bool { return joined(twin.Store) })
				for range 2 {
					s.powerOn(member)
					if err := <-s.lifeOf(member).Ended(); !errors.Is(err, ErrReplaced) || errors.Is(err, ErrRemoved) {
						s.t.Errorf("the former c ended with: %v", err)
					}
					s.powerOff(member)
				}
				s.wantKeys("a", 50)
			})
		})
	}
}

func TestAnOutageOfTheMajorityDoesNotCountTowardsAReplacement(t *testing.T) {
	slow(t)
	running(t, "abc", 0, func(s *script) {
		s.reconfigure("abc", func(c *Config) { c.ReplaceAfter = 30 * time.Second })
		s.add("c")
		time.Sleep(5 * time.Second)
		s.powerOff(s.machine("b"))
		s.powerOff(s.machine("c"))
		time.Sleep(10 * time.Minute)
		s.powerOn(s.machine("b"))
		time.Sleep(20 * time.Second)
		s.wantRoster(1)
	})
}

func TestARemovedNodeIsHarmlessHoweverOftenItStarts(t *testing.T) {
	slow(t)
	running(t, "abcd", 20, func(s *script) {
		s.must(s.node("a").Remove(s.ctx, "d"))
		for start := range 5 {
			if err := <-s.node("d").Ended(); !errors.Is(err, ErrRemoved) || start > 0 && joined(s.node("d").Store) {
				s.t.Fatalf("start %d ended with: %v", start, err)
			}
			time.Sleep(5 * time.Second)
			s.powerCut("d")
		}
		s.wantRoster(3)

		// Nor does it help to found a cluster while the members are down: it tells empty nodes of theirs.
		cluster := s.node("a").disk.View().Charter.Cluster
		for _, name := range []string{"a", "b", "c"} {
			s.wipe(s.machine(name))
		}
		s.powerCut("d")
		s.expect = 3
		for _, name := range []string{"a", "b", "c"} {
			s.powerOn(s.machine(name))
		}
		time.Sleep(time.Minute)
		if a := s.node("a"); joined(a.Store) || joined(s.node("d").Store) || a.disk.View().Charter.Cluster != cluster {
			s.t.Fatal(s.describe())
		}
	})
}

func TestAJoinBesideADeadMemberIsLoggedByBothSides(t *testing.T) {
	running(t, "abcd", 0, func(s *script) {
		logs := map[string]*logBuffer{"a": {}, "e": {}, "f": {}, "c": {}}
		s.reconfigure("a", func(c *Config) { c.Logger = logs[c.Name].logger() })
		s.add("e")
		s.awaitMembers("abcde")
		s.wipe(s.machine("c"))
		s.powerOn(s.machine("c"))
		s.awaitMembers("abcde")
		const warning = "joins while a member is down"
		if strings.Contains(logs["a"].String()+logs["e"].String()+logs["c"].String(), warning) {
			s.t.Errorf("a plain join or a replacement was warned of:\n%s", logs["a"])
		}
		s.powerOff(s.machine("d"))
		time.Sleep(2 * time.Second)
		s.add("f")
		s.await("f has joined", time.Minute, func() bool { return joined(s.node("f").Store) })
		for _, name := range []string{"a", "f"} {
			if log := logs[name].String(); strings.Count(log, warning) != 1 || !strings.Contains(log, "cluster remove d") {
				s.t.Errorf("%s logged:\n%s", name, log)
			}
		}
	})
}

func TestANodeThatNobodyReachesNamesAdvertise(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		s := &script{world: w, ctx: context.Background()}
		s.route(func(_, to string, _ *wire.Request) fate {
			if to == "c" {
				return lost
			}
			return delivered
		})
		for _, name := range "abc" {
			w.add(string(name))
		}
		time.Sleep(15 * time.Second)
		// If c has the lowest id it has founded the cluster by now, since it can call the others.
		if waiting := s.node("c").agent.Waiting(); !strings.Contains(waiting, "a peer to connect to this node") {
			s.t.Errorf("c waits for %s", waiting)
		}
		for _, name := range []string{"a", "b", "c"} {
			if waiting := s.node(name).agent.Waiting(); !strings.Contains(waiting, "--advertise") || strings.Contains(waiting, "--data-dir") {
				s.t.Errorf("%s waits for %s", name, waiting)
			}
		}
		s.only("abc")
		s.awaitMembers("abc")
		for range 60 {
			if time.Sleep(time.Second); s.node("c").agent.Waiting() != "" {
				s.t.Fatal(s.describe())
			}
		}
	})
}

func TestStatusTellsWhoLacksDataAndWhatTakesNoWrites(t *testing.T) {
	running(t, "abc", 10, func(s *script) {
		s.fill("c")
		s.create("a", "more", "link")
		s.powerCut("c")
		time.Sleep(20 * time.Second)
		if status := s.node("a").Status(s.ctx); status.Nodes[0].CatchingUp || !status.Nodes[2].CatchingUp || status.Unwritable != 0 {
			s.t.Errorf("with c full and behind: %+v", status)
		}
		s.powerOff(s.machine("b"))
		if status := s.node("a").Status(s.ctx); status.Unavailable != 0 || status.Unwritable != status.Partitions {
			s.t.Errorf("with b down too: %+v", status)
		}
		s.powerOn(s.machine("b"))
		s.machine("c").free.Store(1)
		s.await("c has caught up", time.Minute, func() bool { return !s.node("a").Status(s.ctx).Nodes[2].CatchingUp })
	})
}

func TestNamesThatWillNotLastAreWarnedOf(t *testing.T) {
	slow(t)
	for name, passing := range map[string]bool{
		"3f4e5d6c7b8a:7946": true, strings.Repeat("3f", 32) + ":7946": true, "slugring-7d9c8b6f54-x2kqp:7946": true, "laptop:0a1b2c3d": true,
		"node1:7946": false, "ip-10-0-1-10:7946": false, "slugring-0:7946": false, "web-production-links:7946": false, "deadbeef:7946": false,
	} {
		scripted(t, "a", "", func(s *script) {
			s.adopt(ring.Roster{Number: 2, Members: []ring.Member{{ID: s.node("a").disk.ID(), Name: name}}}, "a")
			for _, flag := range []string{"", name} {
				var log logBuffer
				Config{Name: flag, Logger: log.logger()}.member(s.node("a").disk.View())
				if warned := strings.Contains(log.String(), "will not last"); warned != (passing && flag == "") {
					s.t.Errorf("%s with --name=%s: logged %q", name, flag, &log)
				}
			}
		})
	}
	var log logBuffer
	mustOpen(t, Config{Dir: t.TempDir(), GossipListen: ":0", Partitions: 1, Logger: log.logger()})
	if !strings.Contains(log.String(), "will not last") {
		t.Errorf("an empty node logged %q", &log)
	}
}
