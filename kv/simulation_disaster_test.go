package kv

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/slugring/slugring/ring"
)

// One seed in disasterEvery loses a majority, forces it out, and brings it back.
const disasterEvery = 4

type disaster struct {
	*simulation
	doomed []*machine // only the goroutine that makes the faults uses it

	// Guarded by world.mu.
	held   []heldValue
	epochs map[string]uint64 // by token, of the node that took the write
}

// heldValue is a committed value that a full replica had under a roster.
type heldValue struct {
	roster    uint64
	node      ring.ID
	key, data string
}

func (d *disaster) run() {
	d.expect, d.partitions, d.configure = 3+d.intN(4), 16, withLaterSchema
	d.epochs = map[string]uint64{}
	d.spread()
	for range d.expect {
		d.add(string(rune('a' + len(d.machines))))
	}
	d.awaitStable(d.expect)
	d.locked(func() { d.lossy = true })
	ctx, stop := context.WithCancel(context.Background())
	var users sync.WaitGroup
	defer users.Wait()
	defer stop()
	for user := range simulatedUsers {
		users.Go(func() { d.use(ctx, user) })
	}
	for step := range faultsPerRun {
		time.Sleep(d.upTo([]time.Duration{10 * time.Millisecond, time.Second, 4 * time.Second}[d.intN(3)]))
		d.observe()
		switch {
		case step == faultsPerRun/3:
			d.doom(2 + d.intN(2))
			d.force(ctx, &users)
		case step > faultsPerRun/3 && d.intN(2) == 0:
			d.aftermath(ctx, &users)
		default:
			d.fault(ctx, &users)
		}
	}
	stop()
	users.Wait()
	d.verify(d.heal())
}

func (d *disaster) use(ctx context.Context, user int) {
	for i := 0; ctx.Err() == nil; i++ {
		time.Sleep(d.upTo(300 * time.Millisecond))
		m := d.anyMachine()
		l := d.lifeOf(m)
		if l == nil {
			continue
		}
		in := input{verb: []verb{create, edit, edit, read}[d.intN(4)], key: fmt.Sprint("k", d.intN(int(d.keys.Load())+1)), token: fmt.Sprintf("<%d.%d>", user, i)}
		claim := d.keys.Load() < 12 && d.intN(3) == 0
		if claim {
			in.verb, in.key = create, fmt.Sprint("k", d.keys.Add(1))
		}
		d.locked(func() { d.epochs[in.token] = l.disk.View().Roster.Epoch() })
		d.history.run(l.Store, in, claim, func() bool { return d.lifeOf(m) == l })
	}
}

// fault leaves the doomed machines off.
func (d *disaster) fault(ctx context.Context, operators *sync.WaitGroup) {
	m, other := d.anyMachine(), d.anyMachine()
	l := d.lifeOf(m)
	switch choice := d.intN(12); {
	case l == nil:
	case choice < 3:
		d.powerOff(m)
		d.powerOn(m)
	case choice < 4:
		d.locked(func() { d.cuts[[2]*machine{m, other}] = m != other })
	case choice < 5:
		d.split()
	case choice < 8:
		d.locked(func() { clear(d.cuts) })
	case choice < 9 && len(d.machines) < mostMachines:
		d.add(string(rune('a' + len(d.machines))))
	case choice < 10:
		d.reshape(ctx, operators, l, other)
	case choice < 11 && len(l.disk.View().Roster.Members) > 2:
		operators.Go(func() { _ = l.Remove(ctx, other.name) }) // refusing is one of its right answers
	}
}

func (d *disaster) doom(count int) {
	for range count {
		if m := d.anyMachine(); !slices.Contains(d.doomed, m) && len(d.doomed) < len(d.machines)-1 {
			d.doomed = append(d.doomed, m)
			d.powerOff(m)
		}
	}
	d.locked(func() { clear(d.cuts) })
}

func (d *disaster) aftermath(ctx context.Context, operators *sync.WaitGroup) {
	switch choice := d.intN(8); {
	case choice < 4:
		d.force(ctx, operators)
	case choice < 5:
		d.doom(1)
		d.force(ctx, operators)
	default:
		// They return, most often unseen by the survivors, and go on as a cluster of their own.
		unseen := choice < 7
		for _, m := range d.doomed {
			for _, other := range d.machines {
				if unseen && !slices.Contains(d.doomed, other) {
					d.locked(func() { d.cuts[[2]*machine{m, other}], d.cuts[[2]*machine{other, m}] = true, true })
				}
			}
			if d.lifeOf(m) == nil {
				d.powerOn(m)
			}
		}
	}
}

// force has a survivor write the doomed off, and may give up halfway.
func (d *disaster) force(ctx context.Context, operators *sync.WaitGroup) {
	m := d.anyMachine()
	for slices.Contains(d.doomed, m) {
		m = d.anyMachine()
	}
	l := d.lifeOf(m)
	var names []string
	for _, member := range l.disk.View().Roster.Everyone() {
		if slices.ContainsFunc(d.doomed, func(m *machine) bool { return m.name == member.Name }) {
			names = append(names, member.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	d.noteHeld()
	limit := []time.Duration{time.Minute, d.upTo(2 * time.Second)}[d.intN(2)]
	operators.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		_, _ = l.ForceRemove(ctx, names) // refusing is one of its right answers
	})
}

func (d *disaster) noteHeld() {
	for _, l := range d.staying() {
		view := l.disk.View()
		for i := range d.keys.Load() + 1 {
			key := fmt.Sprint("k", i)
			if view.Empty() || !slices.Contains(view.Replicas(key).Old, view.Self.ID) {
				continue
			}
			// A commit is not synced, and a power cut may yet take it away.
			if state, err := l.disk.Register(view, key); err == nil && l.SaveLocal("sync", nil) == nil {
				d.held = append(d.held, heldValue{view.Roster.Number, view.Self.ID, key, string(state.Committed.Data)})
			}
		}
	}
}

func (d *disaster) verify(members []*life) {
	final, last := d.finalValues(members[0]), members[0].disk.View()
	atRisk, bases := d.risks(last.Roster)
	defer func() {
		if d.t.Failed() {
			d.t.Logf("partitions at risk: %v; rosters: %+v", atRisk, d.stored)
		}
	}()
	safe := maps.Clone(final)
	maps.DeleteFunc(safe, func(key, _ string) bool { return atRisk[last.Table.Partition(key)] })
	for _, op := range d.history.operations {
		in, out := op.Input.(input), op.Output.(output)
		if out.unknown || strings.HasPrefix(final[in.key], out.data) {
			continue
		}
		if d.total.rewound++; d.epochs[in.token] == last.Roster.Epoch() {
			d.t.Fatalf("%+v gave %q after the last forced removal, and the key ended as %q", in, out.data, final[in.key])
		}
	}
	d.history.operations = slices.DeleteFunc(d.history.operations, func(op porcupine.Operation) bool {
		return atRisk[last.Table.Partition(op.Input.(input).key)]
	})
	d.total.acknowledged += d.history.check(d.t, safe)
	for _, held := range d.held {
		if len(bases) == 1 && held.roster == bases[0] && !last.Roster.WritesOff(held.node) && !strings.HasPrefix(final[held.key], held.data) {
			d.t.Fatalf("a survivor held %q for %s, which ended as %q", held.data, held.key, final[held.key])
		}
	}
	d.awaitConvergence(members)
	d.verifyCopies(members, final)
	for _, m := range d.machines {
		if view := d.lifeOf(m).disk.View(); last.Roster.WritesOff(view.Self.ID) {
			if d.total.fenced++; !view.Self.Removed {
				d.t.Fatalf("%s was written off, and goes on\n%s", m.name, d.describe())
			}
		}
	}
	d.total.forced += min(len(bases), 1)
	d.total.forcedTwice += max(0, len(bases)-1)
}

// risks returns the partitions that some forced removal left without a majority, and the numbers of the rosters that those followed.
func (d *disaster) risks(last ring.Roster) (atRisk map[int]bool, bases []uint64) {
	atRisk = map[int]bool{}
	d.locked(func() {
		first := map[uint64]ring.Roster{} // of each epoch
		for _, number := range slices.Backward(slices.Sorted(maps.Keys(d.stored))) {
			first[ring.EpochOf(number)] = d.stored[number]
		}
		for _, forced := range first {
			for _, base := range d.stored {
				if base.Epoch() >= forced.Epoch() || forced.Epoch() > last.Epoch() || base.Sequence()+1 != forced.Sequence() {
					continue
				}
				bases = append(bases, base.Number)
				for partition, replicas := range ring.NewTable(base, d.partitions, defaultReplicas).Partitions {
					survives := func(id ring.ID) bool { return slices.Contains(ring.IDs(forced.Members), id) }
					atRisk[partition] = atRisk[partition] || !ring.Majority(replicas.Old, survives) || !ring.Majority(replicas.New, survives)
				}
			}
		}
	})
	return atRisk, bases
}
