package kv

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "first seed of the fault simulation")
	seeds     = flag.Uint64("seeds", 0, "how many seeds of the fault simulation to run; 0 is 200, or 3 with -short")
)

const (
	faultsPerRun   = 24
	simulatedUsers = 4
	mostMachines   = 7
	latestMessage  = 7 * time.Second // longer than the world delays one
)

// coverage counts what the faults led to, so that a simulation that has gone quiet fails.
type coverage struct {
	acknowledged, unknown, finished, aborted, wipes, removals, refusals int
	rises, rollbacks, refusedStarts, deletions, purges, wrongClocks     int
	forced, forcedTwice, fenced, rewound, reshaped                      int
}

// A seed fixes the faults and the load. Go's scheduler still orders what happens
// at the same instant, so replay a failing seed with -count.
func TestFaultSimulation(t *testing.T) {
	var total coverage
	if *seeds == 0 {
		if *seeds = 200; testing.Short() {
			*seeds = 3
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		inWorld(t, seed, func(w *world) {
			defer func() {
				if w.t.Failed() {
					w.t.Logf("replay with -run FaultSimulation -first-seed %d -seeds 1 -count 20", seed)
				}
			}()
			s := &simulation{world: w, total: &total, removing: map[*machine]bool{}, admitted: map[*machine]bool{}, rosters: map[uint64]ring.Roster{}}
			if seed%disasterEvery == 0 {
				(&disaster{simulation: s}).run()
			} else {
				s.run()
			}
		})
	}
	t.Logf("seeds %d to %d: %+v", *firstSeed, *firstSeed+*seeds-1, total)
	if *seeds >= 100 && min(total.acknowledged, total.unknown, total.finished, total.aborted, total.wipes, total.removals, total.refusals,
		total.rises, total.rollbacks, total.refusedStarts, total.deletions, total.purges, total.wrongClocks,
		total.forced, total.fenced, total.reshaped) == 0 {
		t.Error("some kind of event never happened")
	}
}

type simulation struct {
	*world
	total      *coverage
	history    history
	forgetting forgettingHistory
	keys       atomic.Int64
	sent       [simulatedUsers]uint64 // each user's running total
	synced     [simulatedUsers]uint64

	// Only the goroutine that makes the faults uses these.
	removing, admitted map[*machine]bool
	wiped              *machine // and not replaced yet
	refused            string   // the machine that fails its check to join, if any
	rosters            map[uint64]ring.Roster
	cluster            ring.ID
	outdated           map[string]bool // the machines that run a release of level 1
}

func (s *simulation) run() {
	s.expect = []int{1, 3, 3, 5}[s.intN(4)]
	s.lossy = true
	s.spread()
	bootstrapWait, replaceAfter := time.Duration(s.intN(2))*time.Second, time.Duration(s.intN(3))*4*time.Second
	s.forgetting.operations, s.forgetting.lasting, s.outdated = map[string][]porcupine.Operation{}, map[string]string{}, map[string]bool{}
	if s.intN(2) == 0 {
		s.outdated["a"], s.outdated[string(rune('a'+s.intN(mostMachines)))] = true, true
	}
	s.configure = func(c *Config) {
		if !s.outdated[c.Name] {
			withLaterSchema(c)
		}
		c.BootstrapWait, c.ReplaceAfter, c.JoinOnly = bootstrapWait, replaceAfter, c.Name == s.refused
		if c.Name == s.refused {
			c.CheckJoin = func(context.Context) error { return errors.New("another token") }
		}
	}
	for range s.expect + s.intN(2) {
		s.addMachine()
	}
	ctx, stop := context.WithCancel(context.Background())
	var users sync.WaitGroup
	defer users.Wait()
	defer stop()
	for user := range simulatedUsers {
		users.Go(func() { s.use(ctx, user) })
	}
	for range faultsPerRun {
		time.Sleep(s.upTo([]time.Duration{10 * time.Millisecond, time.Second, 4 * time.Second}[s.intN(3)]))
		s.observe()
		s.fault(ctx, &users)
	}
	stop()
	users.Wait()
	s.verify(s.heal())
}

// spread puts half of the worlds in two or three zones, up to 300 ms apart.
func (w *world) spread() {
	if w.intN(2) == 0 {
		w.zones, w.roundTrip = 2+min(1, w.intN(4)), w.upTo(300*time.Millisecond)
	}
}

func (s *simulation) addMachine() {
	name := string(rune('a' + len(s.machines)))
	if s.cluster != 0 && s.refused == "" && s.intN(6) == 0 {
		s.refused = name
		s.total.refusals++
	}
	s.add(name)
}

func (s *simulation) anyMachine() (m *machine) {
	s.locked(func() { m = s.machines[s.random.IntN(len(s.machines))] })
	return m
}

func (s *simulation) use(ctx context.Context, user int) {
	for i := 0; ctx.Err() == nil; i++ {
		// Users wake on a common beat, so that they race.
		time.Sleep(time.Until(time.Now().Truncate(250 * time.Millisecond).Add(250*time.Millisecond + s.upTo(10*time.Millisecond))))
		m := s.anyMachine()
		l := s.lifeOf(m)
		if l == nil {
			continue
		}
		stillUp := func() bool { return s.lifeOf(m) == l }
		newest := int(s.keys.Load())
		in := input{key: fmt.Sprint("k", max(0, newest+1-s.intN(3))), token: fmt.Sprintf("<%d.%d>", user, i)}
		switch choice := s.intN(28); {
		case choice >= 16:
			s.forgetSomething(ctx, l, in, stillUp)
		case choice < 1:
			in.key = fmt.Sprint("k", s.keys.Add(1))
			s.history.run(l.Store, in, true, stillUp)
		case choice < 2:
			s.sent[user]++
			if failed := l.AddTallies(ctx, []Tally{{Key: "clicks", Origin: uint64(user + 1), Total: s.sent[user]}}); failed == nil && stillUp() {
				s.synced[user] = s.sent[user]
			}
		case choice < 4:
			s.history.lookup(l.Store, fmt.Sprint("k", s.intN(newest+1)))
		case choice < 5 && s.intN(3) == 0:
			s.history.reduce(s.t, l.Store, newest, stillUp)
		case choice < 6:
			s.history.run(l.Store, input{verb: read, key: fmt.Sprint("k", s.intN(newest+1))}, false, stillUp)
		default:
			in.verb = []verb{create, create, edit, edit, edit, remove, read}[s.intN(7)]
			s.history.run(l.Store, in, false, stillUp)
		}
	}
}

func (s *simulation) fault(ctx context.Context, operators *sync.WaitGroup) {
	m, other := s.anyMachine(), s.anyMachine()
	l := s.lifeOf(m)
	staying := 0
	for candidate := range s.admitted {
		if !s.removing[candidate] {
			staying++
		}
	}
	switch choice := s.intN(20); {
	case l == nil:
		s.powerOn(m)
	case choice == 19:
		s.reshape(ctx, operators, l, other)
	case choice == 18:
		s.rollBack(m)
	case choice == 17 && m.name == "b" && l.disk.View().Admitted() && min(len(l.disk.View().Roster.Voters()), len(l.disk.View().Roster.Members)) > 1:
		l.jump(wrongClock)
		s.total.wrongClocks++
	case choice >= 16:
		s.upgrade()
	case choice < 2:
		s.powerOff(m)
	case choice < 4:
		s.powerOff(m)
		s.powerOn(m)
	case choice < 5:
		s.locked(func() { s.cuts[[2]*machine{m, other}] = m != other })
	case choice < 6:
		s.split()
	case choice < 9:
		s.locked(func() { clear(s.cuts) })
	case choice < 11:
		l.jump(s.upTo(6*time.Minute) - time.Minute)
	case choice < 13 && len(s.machines) < mostMachines:
		s.addMachine()
	case choice < 14 && s.wiped == nil && staying >= 3 && m.name != "a":
		// One disk at a time, and not the one that the others join: more would need an operator.
		s.wipe(m)
		s.wiped = m
		s.total.wipes++
	case staying >= 4 && other.name != "a" && other != s.wiped:
		s.removing[other] = true
		operators.Go(func() { _ = l.Remove(ctx, other.name) }) // refusing is one of its right answers
	}
}

// reshape moves a member to another zone, or changes the number of replicas.
func (s *simulation) reshape(ctx context.Context, operators *sync.WaitGroup, l *life, moved *machine) {
	change := Change{Zones: map[string]string{moved.name: fmt.Sprint("zone", s.intN(3))}}
	if s.intN(2) == 0 {
		change = Change{Replicas: 3 + s.intN(3)}
	}
	operators.Go(func() {
		if l.Change(ctx, change) == nil {
			s.locked(func() { s.total.reshaped++ })
		}
	})
}

func (s *simulation) upgrade() {
	for _, m := range s.machines {
		if s.outdated[m.name] {
			delete(s.outdated, m.name)
			s.powerOff(m)
			s.powerOn(m)
		}
	}
}

// rollBack starts a machine with a release of level 1, or with the later one again if that is refused.
func (s *simulation) rollBack(m *machine) {
	s.powerOff(m)
	s.outdated[m.name] = true
	if s.tryPowerOn(m) == nil {
		s.total.rollbacks++
		return
	}
	delete(s.outdated, m.name)
	s.total.refusedStarts++
	s.powerOn(m)
}

func (s *simulation) split() {
	s.locked(func() {
		sides := s.random.Uint64()
		for i, from := range s.machines {
			for j, to := range s.machines {
				s.cuts[[2]*machine{from, to}] = sides>>i&1 != sides>>j&1
			}
		}
	})
}

// observe checks that all nodes agree on the cluster and on every roster, and notes who is a member.
func (s *simulation) observe() {
	for _, m := range s.machines {
		l := s.lifeOf(m)
		if l == nil || l.disk.View().Empty() {
			continue
		}
		view := l.disk.View()
		if s.cluster != 0 && s.cluster != view.Charter.Cluster {
			s.t.Fatalf("two clusters were founded\n%s", s.describe())
		}
		if known, seen := s.rosters[view.Roster.Number]; seen && fmt.Sprint(known) != fmt.Sprint(view.Roster) {
			s.t.Fatalf("two rosters have one number: %+v and %+v", known, view.Roster)
		}
		if slices.ContainsFunc(view.Roster.Members, func(member ring.Member) bool { return member.Name == s.refused }) {
			s.t.Fatalf("%s failed its check, and is in the roster\n%s", s.refused, s.describe())
		}
		s.checkLevel(view.Roster)
		s.cluster, s.rosters[view.Roster.Number] = view.Charter.Cluster, view.Roster
		if view.Admitted() {
			if s.admitted[m] = true; s.wiped == m {
				s.wiped = nil
			}
		}
	}
}

// checkLevel lets only a founder that has never stored a roster go back to a release below the level.
func (s *simulation) checkLevel(roster ring.Roster) {
	for _, m := range s.machines {
		if l := s.lifeOf(m); l != nil && s.outdated[m.name] && roster.Level() > 1 && !l.disk.View().Empty() {
			if _, member := ring.Find(roster.Everyone(), l.disk.ID()); member {
				s.t.Fatalf("%s runs level 1 in %+v", m.name, roster)
			}
		}
	}
	if before, seen := s.rosters[roster.Number-1]; seen && before.Level() > roster.Level() {
		s.t.Fatalf("the level fell from %+v to %+v", before, roster)
	}
}

// heal ends the faults, and returns the members once they have had their 30 seconds.
func (s *simulation) heal() (members []*life) {
	s.locked(func() { clear(s.cuts); s.lossy = false })
	s.upgrade()
	for _, m := range s.machines {
		if s.lifeOf(m) == nil {
			s.powerOn(m)
		}
		s.locked(func() { m.life.skew = max(0, m.life.skew) }) // slow clocks would only put expiry off
	}
	time.Sleep(latestMessage)
	s.await("one stable roster at level 2", 5*time.Minute, func() bool {
		s.observe()
		members = nil
		for _, m := range s.machines {
			if l := s.lifeOf(m); !l.disk.View().Self.Removed && m.name != s.refused {
				members = append(members, l)
			}
		}
		return !slices.ContainsFunc(members, func(l *life) bool {
			view := l.disk.View()
			// A proposal or a forced removal that was given up is still finished, even if the nodes that it names are back.
			proposed, _ := l.disk.Register(view, wire.RosterKey)
			changing := view.Roster.Joint() || view.Self.Pledge != nil || proposed.Latest().Version > 0
			return !view.Admitted() || l.IndexLevel() < 2 || changing || len(view.Roster.Members) != len(members) || view.Roster.Number != members[0].disk.View().Roster.Number
		})
	})
	s.awaitConvergence(members)
	return members
}

// awaitConvergence shows every copy of the simulation's keys if they still differ after 30 seconds.
func (s *simulation) awaitConvergence(members []*life) {
	s.t.Helper()
	defer func() {
		for i := int64(0); s.t.Failed() && i < s.keys.Load()+2; i++ {
			for _, l := range members {
				if view, key := l.disk.View(), fmt.Sprint("k", i); view.Holds(view.Table.Partition(key)) {
					state, _ := l.disk.Register(view, key)
					partition := view.Table.Partition(key)
					s.t.Logf("%s on %s: %+v in partition %d: %+v", key, l.machine.name, state, partition, l.disk.Summary(partition))
				}
			}
		}
	}()
	s.await("replicas converge", 30*time.Second, func() bool { return converged(members) })
}

func converged(members []*life) bool {
	digests := map[int]uint64{}
	for _, l := range members {
		for partition, summary := range l.disk.Summaries() {
			if open, err := l.disk.OpenKeys(partition, 1); err != nil || len(open) > 0 || summary.Open > 0 {
				return false
			}
			if !l.disk.View().Holds(partition) {
				continue
			}
			if digest, seen := digests[partition]; seen && digest != summary.Digest {
				return false
			}
			digests[partition] = summary.Digest
		}
	}
	return true
}

// finalValues ends every round, and reads each key.
func (s *simulation) finalValues(reader *life) map[string]string {
	time.Sleep(latestMessage) // it may open a round
	final := map[string]string{}
	for i := range s.keys.Load() + 2 {
		key := fmt.Sprint("k", i)
		if err := reader.caller.Close(context.Background(), key); err != nil {
			s.t.Fatal(err)
		}
		value, err := reader.Read(context.Background(), key)
		if err != nil {
			s.t.Fatal(err)
		}
		final[key] = string(value.Data)
	}
	return final
}

func (s *simulation) verify(members []*life) {
	ctx, t, reader := context.Background(), s.t, members[0]
	final := s.finalValues(reader)
	acknowledged := s.history.check(t, final)
	s.total.acknowledged += acknowledged
	s.total.unknown += len(s.history.operations) - acknowledged
	s.awaitConvergence(members)
	for _, l := range members {
		for partition := range s.partitions {
			_, deletions := l.disk.Floor(partition)
			s.total.deletions += int(deletions)
		}
	}
	s.verifyForgetting(members)
	s.verifyCopies(members, final)
	tallies, err := reader.Tallies(ctx, "clicks")
	var totals [simulatedUsers]uint64
	for _, tally := range tallies {
		totals[tally.Origin-1] = tally.Total
	}
	for user, total := range totals {
		if err != nil || total < s.synced[user] || total > s.sent[user] {
			t.Fatalf("totals %v, %v; %v were acknowledged and %v sent", totals, err, s.synced, s.sent)
		}
	}
	for number, roster := range s.rosters {
		if next, seen := s.rosters[number+1]; seen && next.Level() > roster.Level() {
			s.total.rises++
		} else if seen && roster.Joint() {
			if slices.Equal(next.Members, roster.Old) && next.Copies == roster.OldCopies {
				s.total.aborted++
			} else {
				s.total.finished++
			}
		}
	}
	for _, m := range s.machines {
		if s.lifeOf(m).disk.View().Self.Removed {
			s.total.removals++
		}
	}
}

// verifyCopies looks at each disk, and at the index.
func (s *simulation) verifyCopies(members []*life, final map[string]string) {
	// Lasting values whose create was in doubt are only known from a walk.
	err := members[0].Walk(context.Background(), Visitor{Entry: func(entry Entry) error {
		if strings.HasPrefix(entry.Key, "tmp") {
			final[entry.Key] = string(entry.Data)
		}
		return nil
	}})
	if err != nil {
		s.t.Fatal(err)
	}
	for _, l := range members {
		view, count := l.disk.View(), uint64(0)
		for key, want := range final {
			if !view.Holds(view.Table.Partition(key)) {
				want = ""
			}
			if want != "" {
				count++
			}
			if state, err := l.disk.Register(view, key); err != nil || string(state.Committed.Data) != want {
				s.t.Fatalf("%s holds %+v, %v for %s; want %q", l.machine.name, state, err, key, want)
			}
		}
		if l.disk.Count() != count {
			s.t.Fatalf("%s counts %d and holds %d", l.machine.name, l.disk.Count(), count)
		}
	}
	maps.DeleteFunc(final, func(_, data string) bool { return data == "" })
	for _, query := range []Query{{Prefix: "<", Limit: 5}, {Prefix: "~", Level: 2, Limit: 50}} {
		if listed := scanAll(s.t, members[0].Store, query); !maps.Equal(listed, final) {
			s.t.Fatalf("the index lists %v under %q; want %v", listed, query.Prefix, final)
		}
	}
}

func scanAll(t *testing.T, store *Store, query Query) map[string]string {
	t.Helper()
	listed := map[string]string{}
	for {
		page, err := store.Scan(context.Background(), query)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range page.Entries {
			if _, twice := listed[entry.Key]; twice {
				t.Fatalf("%s is listed twice", entry.Key)
			}
			listed[entry.Key] = string(entry.Data)
		}
		if query.After = page.Next; page.Next == "" {
			return listed
		}
	}
}
