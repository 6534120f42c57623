package cli

import (
	"fmt"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
)

type blockCommands struct {
	Add    blockAddCommand    `cmd:"" help:"Block hosts and their subdomains."`
	List   blockListCommand   `cmd:"" help:"List the blocked hosts."`
	Remove blockRemoveCommand `cmd:"" help:"Unblock a host, so that its links redirect again."`
}

func (*blockCommands) Help() string {
	return `New links to a blocked host are refused, and existing ones answer 410. These commands need the admin token. Example:

    slugring block add spam.example --token-file slugring-data/admin-token`
}

type blockAddCommand struct {
	Hosts []string `arg:"" name:"host" help:"Hosts, or URLs on them."`
	Connection
}

func (b *blockAddCommand) Run(c *console) error {
	added, err := b.client().Block(c.ctx, b.Hosts...)
	if err != nil {
		return err
	}
	return c.printHosts("Blocked %s and its subdomains.\n", added, b.JSON)
}

type blockListCommand struct{ Connection }

func (b *blockListCommand) Run(c *console) error {
	hosts, err := b.client().Blocked(c.ctx)
	if err != nil {
		return err
	}
	if len(hosts.Hosts) == 0 && !b.JSON {
		fmt.Fprintln(c.stderr, "No host is blocked.")
	}
	return c.printHosts("%s\n", hosts, b.JSON)
}

func (c *console) printHosts(format string, hosts client.Hosts, asJSON bool) error {
	if asJSON {
		return c.printJSON(hosts)
	}
	for _, host := range hosts.Hosts {
		if _, err := fmt.Fprintf(c.stdout, format, host); err != nil {
			return err
		}
	}
	return nil
}

type blockRemoveCommand struct {
	Host string `arg:"" help:"A host, or a URL on it."`
	Connection
}

func (b *blockRemoveCommand) Run(c *console) error {
	host, err := input.BlockedHost(b.Host)
	if err != nil {
		return err
	}
	if err := b.client().Unblock(c.ctx, host); err != nil {
		return err
	}
	return c.printDone(b.JSON, map[string]string{"unblocked": host}, "Unblocked "+host+".")
}
