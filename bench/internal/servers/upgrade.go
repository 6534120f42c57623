package servers

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Upgrade restarts a node of the first release as the lab's binary with more flags, and waits
// until the cluster is whole. Nodes that join afterwards run the same.
func (c *Cluster) Upgrade(ctx context.Context, p *Process, flags []string) error {
	binary, err := c.lab.binary(ctx)
	if err != nil {
		return err
	}
	flags = slices.Concat([]string{"--bootstrap-wait=0s"}, flags, c.lab.Flags)
	if c.binary != binary {
		c.binary, c.flags = binary, slices.Concat(c.flags, flags)
	}
	p.Stop()
	p.command = slices.Concat([]string{binary}, p.command[1:], flags)
	if err := p.Start(); err != nil {
		return err
	}
	if err := p.AwaitReady(ctx); err != nil {
		return err
	}
	return c.AwaitWhole(ctx)
}

// AwaitLevel waits until every node knows that the cluster has reached a level.
func (c *Cluster) AwaitLevel(ctx context.Context, level int) error {
	for _, p := range c.Processes {
		err := Retry(ctx, startLimit, 100*time.Millisecond, func() error {
			reached, err := c.clientOf(p.URL).Metric(ctx, "slugring_cluster_level")
			if err == nil && int(reached) < level {
				err = fmt.Errorf("%s is at level %.0f", p.Name, reached)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
