package cli

import (
	"fmt"
	"time"

	"github.com/slugring/slugring/node/internal/api"
)

type keyCommands struct {
	Create keyCreateCommand `cmd:"" help:"Make a key, and print its token."`
	List   keyListCommand   `cmd:"" help:"List the keys."`
	Rotate keyRotateCommand `cmd:"" help:"Give a key a new token, which owns the same links."`
	Revoke keyRevokeCommand `cmd:"" help:"Stop a key. Its links go on redirecting."`
}

func (*keyCommands) Help() string {
	return `A key sees and changes only the links that it made. These commands need the admin token. Example:

    slugring key create marketing --token-file slugring-data/admin-token`
}

type keyCreateCommand struct {
	Name string `arg:"" help:"Who or what will use it."`
	Connection
}

func (k *keyCreateCommand) Run(c *console) error {
	key, err := k.client().CreateKey(c.ctx, k.Name)
	if err != nil {
		return err
	}
	return c.printToken(key, k.JSON)
}

type keyRotateCommand struct {
	Name string `arg:"" help:"The key's name."`
	Connection
}

func (k *keyRotateCommand) Run(c *console) error {
	key, err := k.client().RotateKey(c.ctx, k.Name)
	if err != nil {
		return err
	}
	return c.printToken(key, k.JSON)
}

func (c *console) printToken(key api.Key, asJSON bool) error {
	if asJSON {
		return c.printJSON(key)
	}
	fmt.Fprintf(c.stderr, "The token of the key %s is shown only this once:\n", key.Name)
	_, err := fmt.Fprintln(c.stdout, key.Token)
	return err
}

type keyListCommand struct{ Connection }

func (k *keyListCommand) Run(c *console) error {
	keys, err := k.client().Keys(c.ctx)
	if err != nil {
		return err
	}
	if k.JSON {
		return c.printJSON(keys)
	}
	rows := [][]string{{"NAME", "CREATED", "STATE"}}
	for _, key := range keys.Keys {
		state := "active"
		if key.RevokedAt != nil {
			state = "revoked " + key.RevokedAt.Format(time.RFC3339)
		}
		rows = append(rows, []string{key.Name, key.CreatedAt.Format(time.RFC3339), state})
	}
	return c.printTable(rows)
}

type keyRevokeCommand struct {
	Name string `arg:"" help:"The key's name."`
	Connection
}

func (k *keyRevokeCommand) Run(c *console) error {
	if err := k.client().RevokeKey(c.ctx, k.Name); err != nil {
		return err
	}
	return c.printDone(k.JSON, map[string]string{"revoked": k.Name}, "Revoked "+k.Name+". Its links go on redirecting.")
}
