package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/slugring/slugring/bench/internal/servers"
)

// faults disturbs a cluster, one fault at a time, and lets it become whole after each.
type faults struct {
	cluster *servers.Cluster
	world   *world
	plan    Plan
	random  *rand.Rand
	count   int
}

// run goes through the cycle of faults until end, and at least once. The cycle
// leaves the cluster at the size it began with.
func (f *faults) run(ctx context.Context, end time.Time) error {
	cycle := []struct {
		name string
		do   func(context.Context) error
	}{
		{"kill", f.kill}, {"pause", f.pause}, {"join", f.cluster.Join}, {"drain", f.drain},
		{"backup", f.cluster.Backup}, {"join", f.cluster.Join}, {"write-off", f.writeOff},
	}
	for ; f.count < len(cycle) || time.Now().Before(end); f.count++ {
		fault := cycle[f.count%len(cycle)]
		if err := servers.Sleep(ctx, f.lull()); err != nil {
			return err
		}
		f.plan.Progress("%s, with %s to go", fault.name, max(time.Until(end), 0).Round(time.Second))
		err := fault.do(ctx)
		if err == nil {
			err = f.cluster.AwaitWhole(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		f.world.nodes.Store(new(f.cluster.URLs()))
	}
	return nil
}

// upgrade restarts each node in the new release, in a random order.
func (f *faults) upgrade(ctx context.Context) error {
	for _, i := range f.random.Perm(len(f.cluster.Processes)) {
		node := f.cluster.Processes[i]
		if err := servers.Sleep(ctx, time.Second+f.lull()/2); err != nil {
			return err
		}
		f.plan.Progress("upgrading %s", node.Name)
		if err := f.cluster.Upgrade(ctx, node, f.plan.Flags); err != nil {
			return fmt.Errorf("upgrading %s: %w", node.Name, err)
		}
	}
	return f.cluster.AwaitLevel(ctx, 2)
}

// lull returns the length of a fault, or of the calm before one: up to 20 s,
// which is long enough for gossip to declare a node dead.
func (f *faults) lull() time.Duration {
	return time.Duration(f.random.Int64N(1 + int64(min(f.plan.Duration/10, 20*time.Second))))
}

// victim is never the first node: a restart would hide a leak from the watch.
func (f *faults) victim() *servers.Process {
	others := f.cluster.Processes[1:]
	return others[f.random.IntN(len(others))]
}

func (f *faults) kill(ctx context.Context) error {
	node := f.victim()
	node.Kill()
	if err := servers.Sleep(ctx, f.lull()); err != nil {
		return err
	}
	if err := node.Start(); err != nil {
		return err
	}
	return node.AwaitReady(ctx)
}

func (f *faults) pause(ctx context.Context) error {
	node := f.victim()
	node.Pause()
	defer node.Resume()
	return servers.Sleep(ctx, f.lull())
}

func (f *faults) drain(ctx context.Context) error { return f.cluster.Remove(ctx, f.victim()) }

func (f *faults) writeOff(ctx context.Context) error {
	node := f.victim()
	node.Kill()
	f.world.receiver.writeOff(node.URL)
	return f.cluster.Remove(ctx, node)
}
