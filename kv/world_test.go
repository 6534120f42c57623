package kv

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// A world runs real nodes on real Pebble, with a simulated network, gossip, clock
// and power supply. Time is synctest's, so waiting costs nothing.
type world struct {
	t          *testing.T
	partitions int
	expect     int
	manual     bool          // nodes only answer calls: a script does all the rest
	configure  func(*Config) // may change each start's, or be nil
	zones      int           // machines take them in rotation; 0 is none

	mu       sync.Mutex // guards the fields below, and those of machines
	random   *rand.Rand
	machines []*machine
	cuts     map[[2]*machine]bool // from, to
	lossy    bool
	// roundTrip is added to the time between machines of different zones.
	roundTrip time.Duration
	// intercept sees each request, and returns what becomes of it.
	intercept func(from, to *machine, request *wire.Request) fate
	held      []func()
	stored    map[uint64]ring.Roster // every roster that some node has had, by number
	inFlight  sync.WaitGroup
}

type fate int

const (
	delivered fate = iota
	lost
	unanswered // delivered, and its reply lost
	held       // until release
)

type machine struct {
	name string
	zone string
	disk *vfs.MemFS
	free atomic.Uint64 // bytes; the floor is 1
	life *life         // nil while it is down
}

// life is a machine from one start to the next power cut. It is the node's network, gossip and clock.
type life struct {
	*Store
	world     *world
	machine   *machine
	slowSyncs atomic.Bool

	// Guarded by world.mu.
	self   ring.Peer
	seen   []ring.Peer
	seenAt time.Time
	skew   time.Duration
	timers []*time.Timer
	called time.Time // when a peer's request last arrived
}

func inWorld(t *testing.T, seed uint64, run func(*world)) {
	// Pebble pools channels, which must not cross a bubble's edge. Two collections empty every pool.
	emptyPools := func() { runtime.GC(); runtime.GC() }
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, partitions: 8, expect: 3, random: rand.New(rand.NewPCG(seed, 0)), cuts: map[[2]*machine]bool{}, stored: map[uint64]ring.Roster{}}
		defer func() {
			for _, m := range w.machines {
				w.powerOff(m)
			}
			w.inFlight.Wait()
		}()
		run(w)
	})
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) intN(n int) (drawn int) {
	w.locked(func() { drawn = w.random.IntN(n) })
	return drawn
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(1 + w.intN(int(d))) }

func (w *world) add(name string) {
	m := &machine{name: name, disk: vfs.NewCrashableMem()}
	m.free.Store(1)
	w.locked(func() {
		if w.zones > 0 {
			m.zone = fmt.Sprint("zone", len(w.machines)%w.zones)
		}
		w.machines = append(w.machines, m)
	})
	w.powerOn(m)
}

func (w *world) powerOn(m *machine) {
	if err := w.tryPowerOn(m); err != nil {
		w.t.Fatalf("%s does not start: %v", m.name, err)
	}
}

func (w *world) tryPowerOn(m *machine) error {
	l := &life{world: w, machine: m}
	slow := errorfs.InjectorFunc(func(op errorfs.Op) error {
		isSync := op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData
		// To reclaim, Pebble syncs under a mutex that the writer needs, and simulated time stops while a goroutine waits for a mutex.
		if isSync && strings.HasSuffix(op.Path, ".log") && l.slowSyncs.Load() && !l.disk.Reclaiming() {
			time.Sleep(w.upTo(8 * time.Millisecond))
		}
		return nil
	})
	config := Config{Dir: "/data", FS: shrinkingDisk{errorfs.Wrap(m.disk, slow), &m.free}, MinFreeBytes: 1, Name: m.name, Zone: m.zone, BootstrapExpect: w.expect, Partitions: w.partitions, Schema: testSchema{}}
	if w.configure != nil {
		w.configure(&config)
	}
	config = config.withDefaults()
	var err error
	if l.Store, err = openDisk(config); err != nil {
		return err
	}
	l.slowSyncs.Store(true)
	l.running.Go(l.noteRosters)
	l.self = ring.Peer{ID: l.disk.ID(), Boot: l.disk.View().Self.Boot, Name: m.name, Zone: m.zone, Expect: config.BootstrapExpect, Level: config.Level, ClientAddr: config.ClientAddr}
	l.assemble(config, config.member(l.disk.View()), l, l, l)
	w.locked(func() { m.life = l })
	if !w.manual {
		l.start()
	}
	return nil
}

func (l *life) noteRosters() {
	for l.ctx.Err() == nil {
		view := l.disk.View()
		l.world.locked(func() { l.world.stored[view.Roster.Number] = view.Roster })
		select {
		case <-view.Outdated():
		case <-l.ctx.Done():
		}
	}
}

// powerOff keeps what was synced, and maybe some of what was not.
func (w *world) powerOff(m *machine) {
	var l *life
	w.locked(func() { l, m.life = m.life, nil })
	if l == nil {
		return
	}
	survivors := vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * w.intN(2), RNG: rand.New(rand.NewPCG(uint64(w.intN(1<<30)), 0))}
	if w.manual {
		survivors.UnsyncedDataPercent = 0
	}
	m.disk = m.disk.CrashClone(survivors)
	l.slowSyncs.Store(false)
	if err := l.Close(); err != nil {
		w.t.Error(err)
	}
}

func (w *world) wipe(m *machine) {
	w.powerOff(m)
	m.disk = vfs.NewCrashableMem()
}

func (w *world) lifeOf(m *machine) (l *life) {
	w.locked(func() { l = m.life })
	return l
}

// await polls in simulated time.
func (w *world) await(what string, limit time.Duration, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("not within %v: %s\n%s", limit, what, w.describe())
		}
	}
}

func (w *world) describe() (text string) {
	for _, m := range w.machines {
		if l := w.lifeOf(m); l != nil {
			text += fmt.Sprintf("%s %s: %+v, waiting for %q\n", m.name, l.disk.ID(), l.disk.View().Roster, l.agent.Waiting())
		}
	}
	return text
}

// carry runs arrive after a delay, unless the message is lost.
func (w *world) carry(from, to *life, arrive, fail func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delay, chance := time.Millisecond, 100
	if w.lossy {
		delay, chance = time.Duration(1+w.random.IntN(int(2*time.Millisecond))), w.random.IntN(100)
	}
	switch {
	case from.machine.life != from:
		return
	case w.cuts[[2]*machine{from.machine, to.machine}] || chance < 2:
		return
	case chance < 5:
		arrive = fail // as when a connection breaks
	case chance < 15:
		delay *= 100
	case chance < 17:
		delay *= 3000
	}
	if from.machine.zone != to.machine.zone {
		delay += w.roundTrip / 2
	}
	w.inFlight.Add(1)
	time.AfterFunc(delay, func() {
		defer w.inFlight.Done()
		if w.lifeOf(to.machine) == to {
			arrive()
		} else {
			fail()
		}
	})
}

func (w *world) release() {
	var held []func()
	w.locked(func() { held, w.held = w.held, nil })
	for _, send := range held {
		send()
	}
}

func (l *life) Send(to ring.ID, request *wire.Request, done func(*wire.Reply, error)) {
	w := l.world
	var once atomic.Bool
	finish := func(reply *wire.Reply, err error) {
		if done != nil && once.CompareAndSwap(false, true) {
			done(reply, err)
		}
	}
	fail := func() { finish(nil, context.Canceled) }
	var target *life
	outcome, copies := delivered, 1
	send := func() {
		w.carry(l, target, func() {
			w.locked(func() { target.called = time.Now() })
			target.serve(request, func(reply *wire.Reply) {
				if outcome != unanswered {
					w.carry(target, l, func() { finish(reply, nil) }, fail)
				}
			})
		}, fail)
	}
	w.locked(func() {
		for _, m := range w.machines {
			if m.life != nil && m.life.self.ID == to {
				target = m.life
			}
		}
		if target != nil && w.intercept != nil {
			if outcome = w.intercept(l.machine, target.machine, request); outcome == held {
				w.held = append(w.held, send)
			}
		}
		if w.lossy && w.random.IntN(20) == 0 {
			copies = 2
		}
	})
	if target == nil || outcome == lost {
		fail()
		return
	}
	for i := 0; i < copies && outcome != held; i++ {
		send()
	}
}

// Peers is gossip: late, and blind to a cut in one direction.
func (l *life) Peers() []ring.Peer {
	w := l.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.manual || l.seen == nil || time.Since(l.seenAt) > time.Second {
		l.seen, l.seenAt = nil, time.Now()
		for _, m := range w.machines {
			if m.life != nil && !w.cuts[[2]*machine{m, l.machine}] {
				l.seen = append(l.seen, m.life.self)
			}
		}
		slices.SortFunc(l.seen, func(a, b ring.Peer) int { return cmp.Compare(a.ID, b.ID) })
	}
	return l.seen
}

func (l *life) Peer(id ring.ID) (ring.Peer, bool) {
	for _, peer := range l.Peers() {
		if peer.ID == id {
			return peer, true
		}
	}
	return ring.Peer{}, false
}

func (l *life) Publish(cluster ring.ID, roster uint64) {
	l.world.locked(func() { l.self.Cluster, l.self.Roster = cluster, roster })
}

// Unanswered takes the first machine for everyone's --join address.
func (l *life) Unanswered() string {
	if slices.ContainsFunc(l.Peers(), func(peer ring.Peer) bool { return peer.Name == "a" }) {
		return ""
	}
	return "a"
}

// Reached takes a connection to last for 10 s after its latest call.
func (l *life) Reached() (reached bool) {
	l.world.locked(func() { reached = time.Since(l.called) < 10*time.Second })
	return reached
}

func (*life) Met() []*wire.Stranger { return nil }

func (l *life) Now() (now time.Time) {
	l.world.locked(func() { now = time.Now().Add(l.skew) })
	return now
}

func (l *life) NewTimer(d time.Duration) *time.Timer {
	timer := time.NewTimer(d)
	l.world.locked(func() { l.timers = append(l.timers[max(0, len(l.timers)-64):], timer) })
	return timer
}

// jump moves the clock. Going forward, it fires the timers that are running.
func (l *life) jump(by time.Duration) {
	l.world.locked(func() {
		l.skew += by
		for _, timer := range l.timers {
			if by > 0 && timer.Stop() {
				timer.Reset(0)
			}
		}
	})
}
