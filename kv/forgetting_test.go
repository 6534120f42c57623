package kv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// laterSchema lets every key that starts with "tmp" be dropped. A value that ends in @ and Unix
// milliseconds expires then. From level 2 on, values are also indexed under "~" and their data.
type laterSchema struct{ testSchema }

func (laterSchema) Droppable(key string) bool { return strings.HasPrefix(key, "tmp") }

func (laterSchema) Quiet(key string) bool { return key == "counter" }

func (laterSchema) Expiry(_ string, data []byte) time.Time {
	_, digits, _ := strings.Cut(string(data), "@")
	if milli, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return time.UnixMilli(milli)
	}
	return time.Time{}
}

func (s laterSchema) IndexAt(_ int, key string, data []byte) ([]string, bool) {
	terms, counted := s.Index(key, data)
	return append(terms, "~"+string(data)+"\x00"), counted
}

func expiringIn(d time.Duration) string { return fmt.Sprint("<>@", time.Now().Add(d).UnixMilli()) }

func withLaterSchema(c *Config) { c.Level, c.Schema = 2, laterSchema{} }

// forgetting is a scripted cluster at level 2, in which "tmp" has a value.
func forgetting(t *testing.T, spares string, run func(*script)) {
	const founders = "abc"
	scripted(t, founders, spares, func(s *script) {
		s.reconfigure(founders+spares, withLaterSchema)
		s.adopt(s.roster.AtLevel(2), founders+spares)
		for _, name := range founders {
			l := s.node(string(name))
			s.must(l.disk.RebuildIndex(s.ctx, l.pacer))
		}
		s.create("a", "tmp", "secret")
		run(s)
	})
}

func (s *script) drop(name, key string) {
	s.t.Helper()
	s.must(s.node(name).Drop(s.ctx, key, nil))
	s.deliver()
}

// forget has each of the nodes make a thorough pass.
func (s *script) forget(names string) {
	for _, name := range names {
		l := s.node(string(name))
		l.repairer.Forget(s.ctx, l.disk.View(), true)
		s.deliver()
	}
}

func (s *script) repair(names string) {
	for _, name := range names {
		l := s.node(string(name))
		l.repairer.Pass(s.ctx, l.disk.View())
	}
}

func (s *script) wantNoRecord(names, key string) {
	s.t.Helper()
	for _, name := range names {
		if state := s.stored(string(name), key); !state.Empty() {
			s.t.Fatalf("%c holds %+v for %s", name, state, key)
		}
	}
}

// fateOf gives the requests that match a fate, and delivers the rest.
func (s *script) fateOf(outcome fate, matches func(from, to string, request *wire.Request) bool) {
	s.route(func(from, to string, request *wire.Request) fate {
		if matches(from, to, request) {
			return outcome
		}
		return delivered
	})
}

// raiseFloor drops and deletes another key of a key's partition.
func (s *script) raiseFloor(key string) {
	table := s.node("a").disk.View().Table
	for i := 0; ; i++ {
		if other := fmt.Sprint("tmp-", i); table.Partition(other) == table.Partition(key) {
			s.create("a", other, "x")
			s.drop("a", other)
			s.forget("a")
			s.wantNoRecord("abc", other)
			return
		}
	}
}

func TestRuleATombstoneStaysUntilEveryReplicaHasSyncedIt(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.repair("abc")
		s.forget("abc")
		s.only("ab")
		s.drop("a", "tmp")
		s.forget("ab")
		s.only("abc")
		s.repair("abc")
		s.wantRead("c", "tmp", "")

		// c is told to delete last, and loses what it has not synced.
		s.fateOf(lost, func(_, to string, request *wire.Request) bool { return to == "c" && request.GetForget() != nil })
		s.forget("a")
		s.wantNoRecord("ab", "tmp")
		s.powerCut("c")
		if !s.stored("c", "tmp").Committed.Dropped {
			s.t.Fatalf("c is left with %+v", s.stored("c", "tmp"))
		}
		s.only("abc")
		s.forget("c")
		s.wantNoRecord("abc", "tmp")
		if summary := s.node("c").disk.Summary(s.node("c").disk.View().Table.Partition("tmp")); summary.Digest+summary.Records+summary.Counted != 0 {
			s.t.Errorf("an empty partition has the summary %+v", summary)
		}
	})
}

func TestRuleANewValueStartsAboveTheFloor(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.drop("a", "tmp")
		s.fateOf(lost, func(_, to string, request *wire.Request) bool { return to == "c" && request.GetForget() != nil })
		s.forget("a")
		s.wantNoRecord("ab", "tmp")
		s.only("ab")
		s.create("b", "sync", "") // syncs the deletions
		s.powerCut("a")
		s.powerCut("b")
		_, err := s.node("b").Claim(s.ctx, "tmp", []byte("new"))
		s.must(err)
		s.only("abc")
		s.repair("abc")
		s.wantRead("c", "tmp", "new")
	})
}

func TestRuleLateMessagesCannotBringADroppedValueBack(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.fateOf(held, func(_, to string, _ *wire.Request) bool { return to == "c" })
		s.create("a", "tmp2", "secret")
		s.only("abc")
		s.drop("a", "tmp2")
		s.forget("a")
		s.release()
		s.deliver()
		s.wantNoRecord("abc", "tmp2")
	})
}

func TestRuleAPageFromBeforeADeletionIsNotMerged(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.only("ab")
		s.create("a", "tmp2", "secret")
		// c has a's page, and its pacer keeps it from merging that.
		c, resume, repaired := s.node("c"), make(chan struct{}), make(chan struct{})
		s.fateOf(held, func(_, _ string, request *wire.Request) bool { return request.GetPull() != nil })
		go func() { s.repair("c"); close(repaired) }()
		time.Sleep(time.Second)
		go func() { _ = c.pacer.Do(s.ctx, func() error { <-resume; return nil }) }()
		s.deliver()
		s.only("abc")
		s.release()
		s.deliver()
		s.drop("a", "tmp2")
		s.forget("a")
		s.wantNoRecord("abc", "tmp2")
		close(resume)
		<-repaired
		s.wantNoRecord("abc", "tmp2")
	})
}

func TestRuleALiveValueBelowTheFloorIsKeptAndRepaired(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.only("ab")
		s.create("a", "tmp2", "live")
		s.only("abc")
		s.raiseFloor("tmp2")
		s.only("ac")
		s.wantRead("c", "tmp2", "live")
		s.repair("c")
		if state := s.stored("c", "tmp2"); string(state.Committed.Data) != "live" {
			s.t.Fatalf("c holds %+v", state)
		}
	})
}

func TestRuleAnAnswerFromBeforeADropIsNotMixedWithOneFromAfter(t *testing.T) {
	for name, look := range map[string]func(*script) (found bool, err error){
		"read": func(s *script) (bool, error) {
			value, err := s.node("c").Read(s.ctx, "tmp")
			return value.Version > 0, err
		},
		"walk": func(s *script) (found bool, err error) {
			err = s.node("c").caller.Walk(s.ctx, s.node("c").disk.View().Table.Partition("tmp")+1, nil, false, Visitor{Entry: func(Entry) error { found = true; return nil }}.item)
			return found, err
		},
	} {
		forgetting(t, "", func(s *script) {
			s.only("ab")
			s.drop("a", "tmp")
			partition := s.node("c").disk.View().Table.Partition("tmp")
			s.fateOf(held, func(_, _ string, request *wire.Request) bool {
				return request.GetRead() != nil || request.GetPull() != nil && int(request.GetPull().Partition) == partition
			})
			done := make(chan struct{})
			go func() {
				defer close(done)
				if found, err := look(s); found || err != nil {
					s.t.Errorf("a %s that began after the drop: found %v, %v", name, found, err)
				}
			}()
			time.Sleep(500 * time.Millisecond)
			s.only("abc")
			s.forget("a")
			s.wantNoRecord("abc", "tmp")
			s.release()
			<-done
		})
	}
}

func TestRuleAWriteThatMayHaveBeenDroppedIsNotAppliedAgain(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.fateOf(unanswered, func(from, _ string, request *wire.Request) bool { return from == "a" && request.GetAccept() != nil })
		outcome := make(chan error, 1)
		go func() { _, err := s.node("a").Create(s.ctx, "tmp2", []byte("once")); outcome <- err }()
		s.deliver()
		s.drop("b", "tmp2")
		s.forget("b")
		s.wantNoRecord("abc", "tmp2")
		s.only("abc")
		if err := <-outcome; !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("the create ended with %v, and cannot know", err)
		}
		s.wantRead("c", "tmp2", "")
	})
}

func TestRuleALaterRoundKeepsARegisterFromBeingDeleted(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.drop("a", "tmp")
		s.fateOf(held, func(_, _ string, request *wire.Request) bool { return request.GetForget() != nil })
		s.forget("a")
		late := register.Ballot{Round: 1000, Proposer: 1}
		s.call("b", 2, &wire.Request{Call: &wire.Request_Prepare{Prepare: &wire.Register{Key: []byte("tmp"), State: register.State{Promised: late}.Encode()}}})
		s.release()
		s.deliver()
		if s.wantNoRecord("ac", "tmp"); s.stored("b", "tmp").Promised != late {
			s.t.Fatal("b forgot a promise")
		}
	})
}

func TestRuleNewReplicasInheritTheFloor(t *testing.T) {
	forgetting(t, "def", func(s *script) {
		s.drop("a", "tmp")
		s.forget("a")
		joint := s.joint("def", "abc")
		s.adopt(joint, "abcdef")
		s.transfer("de")
		s.adopt(joint.Finish(), "abcdef")
		// f has no floor, so only its roster tells it that this commit is late.
		committed := register.State{Committed: register.Value{}.Next(1, []byte("secret"))}
		s.node("f").serve(&wire.Request{Cluster: 1, Roster: 2, Call: &wire.Request_Commit{Commit: &wire.Register{Key: []byte("tmp"), State: committed.Encode()}}}, nil)
		s.deliver()
		s.wantNoRecord("f", "tmp")
		s.only("ef")
		if value, err := s.node("f").Create(s.ctx, "tmp", nil); err != nil || value.Version != 3 {
			s.t.Fatalf("after versions 1 and 2 came %d, %v", value.Version, err)
		}
	})
}

func TestRuleNothingIsDeletedWhileAMemberLacksTheRoster(t *testing.T) {
	forgetting(t, "d", func(s *script) {
		joint := s.joint("d", "")
		table := ring.NewTable(joint.Finish(), s.charter.Partitions, s.charter.Replicas)
		key := "tmp"
		for table.Holds(s.node("c").disk.ID(), table.Partition(key)) {
			key += "x"
		}
		_, err := s.node("a").Update(s.ctx, key, func(Value) ([]byte, error) { return []byte("secret"), nil })
		s.must(err)
		s.deliver()
		// While c is away, the key's partition leaves it and comes back.
		s.only("abd")
		for _, change := range []func() ring.Roster{func() ring.Roster { return joint }, func() ring.Roster { return s.joint("", "d") }} {
			s.adopt(change(), "abd")
			s.transfer("abd")
			s.adopt(s.roster.Finish(), "abd")
			s.drop("a", key)
			s.forget("ab")
		}
		s.only("abc")
		s.adopt(s.roster, "c")
		s.repair("abc")
		s.wantRead("a", key, "")
	})
}

func TestRuleOneWrongClockExpiresNothing(t *testing.T) {
	forgetting(t, "", func(s *script) {
		value := expiringIn(time.Hour)
		s.create("a", "tmp2", value)
		s.node("a").jump(2 * time.Hour)
		s.forget("abc")
		s.only("ab")
		s.forget("ab")
		s.wantRead("a", "tmp2", value)
		s.only("abc")
		s.node("c").jump(2 * time.Hour)
		s.forget("bb")
		s.wantNoRecord("abc", "tmp2")
		s.wantRead("a", "tmp", "secret")
	})
}

func TestRuleARenewedValueDoesNotExpireByAStaleCopy(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.create("a", "tmp2", expiringIn(time.Second))
		s.only("ab")
		renewed := expiringIn(time.Hour)
		_, err := s.node("a").Update(s.ctx, "tmp2", func(Value) ([]byte, error) { return []byte(renewed), nil })
		s.must(err)
		time.Sleep(2 * time.Second)
		s.only("abc")
		s.forget("c")
		s.wantRead("c", "tmp2", renewed)
	})
}

func TestRuleAPurgeOutlastsLateTalliesAndAReplicaThatWasAway(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.reconfigure("ab", func(c *Config) { withLaterSchema(c); c.Reopen = func(Tally) uint64 { return 0 } })
		s.node("c").AddTallies(s.ctx, []Tally{{Key: "clicks", Bucket: 1<<64 - 1, Origin: 1, Total: 5}, {Key: "clicks", Total: 2}})
		s.deliver()
		s.only("ab")
		s.must(s.node("a").PurgeTallies(s.ctx, []string{"clicks"}))
		s.only("abc")
		if failed, late := s.node("c").OfferTallies(s.ctx, []Tally{{Key: "clicks", Bucket: 9, Origin: 2, Total: 1}}); failed != nil || late != nil {
			s.t.Errorf("failed %v, late %v", failed, late)
		}
		s.wantTallies("c", "clicks")
		s.must(s.node("c").Walk(s.ctx, Visitor{Tally: func(t Tally) error { return fmt.Errorf("a walk shows %+v", t) }}))
		s.repair("abc")
		c := s.node("c")
		page, err := c.disk.Page(&wire.Pull{Partition: uint32(c.disk.View().Table.Partition("clicks")), Prefix: disk.AllTallies()})
		if purged, readErr := c.TalliesPurged(s.ctx, "clicks"); !purged || len(page.Records) != 1 || err != nil {
			s.t.Fatalf("purged %v, %v; c holds %v, %v", purged, readErr, page, err)
		}
	})
}

func TestNothingIsForgottenAtLevel1OrOutsideTheSchema(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.reconfigure("abc", withLaterSchema)
		value, a := expiringIn(-time.Hour), s.node("a")
		s.create("a", "tmp", value)
		s.forget("abc")
		s.wantRead("a", "tmp", value)
		for _, err := range []error{a.Drop(s.ctx, "tmp", nil), a.PurgeTallies(s.ctx, []string{"key"})} {
			if !errors.Is(err, ErrLevel) {
				s.t.Errorf("at level 1: %v", err)
			}
		}
		s.adopt(s.roster.AtLevel(2), "abc")
		if s.create("a", "key", "link"); a.Drop(s.ctx, "key", nil) == nil {
			s.t.Error("a key that is not droppable was dropped")
		}
		s.must(a.disk.RebuildIndex(s.ctx, a.pacer)) // which finds the value from before
		s.forget("aa")
		s.wantNoRecord("abc", "tmp")
	})
}

func TestAReplicaIsToldOfEachVersionOfADroppableKeyAndNoneOfAQuietOne(t *testing.T) {
	forgetting(t, "", func(s *script) {
		var told sync.Map
		s.reconfigure("b", func(c *Config) {
			withLaterSchema(c)
			c.Changed = func(key string, value Value) {
				told.Store(fmt.Sprintf("%s %d %q", key, value.Version, value.Data), true)
			}
		})
		s.create("a", "tmp2", "x")
		s.drop("a", "tmp2")
		s.create("a", "counter", "0")
		_, err := s.node("a").Update(s.ctx, "counter", func(Value) ([]byte, error) { return []byte("1"), nil })
		s.must(err)
		s.deliver()
		var got []string
		for change := range told.Range {
			got = append(got, change.(string))
		}
		if slices.Sort(got); !slices.Equal(got, []string{`tmp2 1 "x"`, `tmp2 2 ""`}) || s.stored("b", "counter").Committed.Version != 2 {
			s.t.Fatalf("b was told %q, and holds %+v", got, s.stored("b", "counter"))
		}
	})
}

func TestExpiredAndOverwrittenDataLeavesTheFilesByItself(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		s := &script{world: w, ctx: context.Background()}
		w.expect, w.configure = 1, withLaterSchema
		w.add("a")
		s.machine("a").free.Store(1 << 30)
		s.awaitMembers("a")
		secrets := []string{rand.Text(), rand.Text(), rand.Text()}
		s.create("a", "tmp", secrets[0]+expiringIn(time.Minute))
		s.create("a", "key", secrets[1])
		s.node("a").AddTallies(s.ctx, []Tally{{Key: "clicks", Origin: 1, Total: 1, Detail: []byte(secrets[2])}})
		s.powerCut("a")                   // into a table
		onDisk := func() map[int]string { // a file for each secret that is in one
			found := map[int]string{}
			files := s.machine("a").disk
			names, err := files.List("/data/store")
			s.must(err)
			for _, name := range names {
				if file, err := files.Open("/data/store/" + name); err == nil && !strings.HasPrefix(name, "MANIFEST") { // which names the first and last keys of tables
					content, _ := io.ReadAll(file)
					file.Close()
					for i, secret := range secrets {
						if bytes.Contains(content, []byte(secret)) {
							found[i] = name
						}
					}
				}
			}
			return found
		}
		if found := onDisk(); len(found) != len(secrets) {
			t.Fatalf("the search finds only these live secrets: %v", found)
		}
		_, err := s.node("a").Update(s.ctx, "key", func(Value) ([]byte, error) { return []byte("x"), nil })
		s.must(errors.Join(err, s.node("a").PurgeTallies(s.ctx, []string{"clicks"})))
		time.Sleep(2 * time.Minute)
		if found := onDisk(); len(found) > 0 {
			t.Fatalf("secrets are still in the files: %v", found)
		}
	})
}
