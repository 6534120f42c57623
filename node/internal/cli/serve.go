package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/server/heap"
)

type serveCommand struct {
	server.Config
}

func (*serveCommand) Help() string {
	return `Examples:

    # One node, on 127.0.0.1:8080.
    slugring serve

    # Found a cluster: run this on each of three machines.
    slugring serve --listen :8080 --no-anonymous --cluster-secret-file secret --bootstrap-expect 3 --join a,b,c

    # Add a node. --join-only makes sure that it never founds a cluster of its own.
    slugring serve --listen :8080 --no-anonymous --cluster-secret-file secret --join a --join-only`
}

func (s *serveCommand) Run(c *console) error {
	go heap.Pace(c.ctx)
	signal.Ignore(syscall.SIGPIPE) // or the node would end with whatever reads its logs
	node, err := server.Start(s.Config, c.stderr)
	if err != nil {
		return err
	}
	select {
	case err = <-node.Ended():
	case <-c.ctx.Done():
	}
	node.Drain()
	removed := errors.Is(err, kv.ErrRemoved)
	if err == nil || removed {
		waitUnlessSignalled(s.ShutdownDelay)
	}
	if removed {
		fmt.Fprintf(c.stderr, "slugring: %v\n", err)
		err = nil
	}
	return errors.Join(err, node.Stop())
}

func waitUnlessSignalled(delay time.Duration) {
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(again)
	select {
	case <-again:
	case <-time.After(delay):
	}
}
