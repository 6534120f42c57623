package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slugring/slugring/node/client"
)

type keyCommands struct {
	Create keyCreateCommand `cmd:"" help:"Make a key, and print its token."`
	List   keyListCommand   `cmd:"" help:"List the keys."`
	Rotate keyRotateCommand `cmd:"" help:"Give a key a new token, which owns the same links."`
	Revoke keyRevokeCommand `cmd:"" help:"Stop a key. Its links go on redirecting."`
}

func (*keyCommands) Help() string {
	return `A key sees and changes the links that it made, or with --team those of its team. These commands need
the admin token, or for a team's keys a key that manages the team. Examples:

    slugring key create marketing --token-file slugring-data/admin-token
    slugring key create dashboard --team marketing --role viewer --expires 90d
    slugring key create blog --secret-file yourls-signature.txt`
}

// keyName is a name that can stand in a path, where dots alone would lead to another route.
type keyName string

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *keyName) UnmarshalText(text []byte) error {
	if strings.Trim(string(text), ".") == "" {
		return errors.New("a key's name cannot be empty or only dots; use one such as marketing")
	}
	*n = keyName(text)
	return nil
}

type keyCreateCommand struct {
	Name      keyName     `arg:"" help:"Who or what will use it."`
	Team      string      `env:"-" placeholder:"NAME" help:"Make it act as a member of this team."`
	Role      client.Role `env:"-" help:"In the team: viewer, editor (default) or manager."`
	ExpiresAt string      `env:"-" aliases:"expires" placeholder:"TIME" help:"When it stops: a time, or a duration such as 90d."`

	SecretFile      string `env:"-" placeholder:"FILE" help:"Adopt the token in this file, which clients of Shlink, YOURLS or Kutt already hold. - is standard input."`
	TimedSignatures *bool  `env:"-" negatable:"" help:"Take YOURLS's timed signatures, for which the token is stored in plain text (default: only for an adopted token of up to 32 characters)."`
	Connection
}

func (k *keyCreateCommand) Run(c *console) (err error) {
	wanted := client.NewKey{Name: string(k.Name), Team: k.Team, Role: k.Role, ExpiresAt: client.TimeText(k.ExpiresAt), TimedSignatures: k.TimedSignatures}
	if k.SecretFile != "" {
		if wanted.Secret, err = c.readSecret(k.SecretFile); err != nil {
			return fmt.Errorf("--secret-file: %w", err)
		}
	}
	key, err := k.client().IssueKey(c.ctx, wanted)
	if err != nil {
		return err
	}
	return c.printToken(key, k.JSON)
}

// readSecret returns the text of a file, or for - of standard input.
func (c *console) readSecret(path string) (string, error) {
	const maxBytes = 4096
	source := c.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	}
	// Windows PowerShell's > writes UTF-16.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	secret := strings.TrimSpace(string(text))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxBytes:
		return "", fmt.Errorf("%s is over %d bytes; it must hold only the token", path, maxBytes)
	case secret == "":
		return "", fmt.Errorf("%s is empty", path)
	}
	return secret, nil
}

type keyRotateCommand struct {
	Name      keyName `arg:"" help:"The key's name."`
	ExpiresAt string  `env:"-" aliases:"expires" placeholder:"TIME" help:"Replace its expiry: a time, a duration such as 90d, or never."`
	Connection
}

func (k *keyRotateCommand) Run(c *console) (err error) {
	var key client.Key
	if k.ExpiresAt == "" {
		key, err = k.client().RotateKey(c.ctx, string(k.Name))
	} else {
		key, err = k.client().RenewKey(c.ctx, string(k.Name), client.TimeText(k.ExpiresAt))
	}
	if err != nil {
		return err
	}
	return c.printToken(key, k.JSON)
}

func (c *console) printToken(key client.Key, asJSON bool) error {
	if asJSON {
		return c.printJSON(key)
	}
	if key.TimedSignatures {
		fmt.Fprintln(c.stderr, "This key takes YOURLS's timed signatures, so every node and backup holds its token in plain text until it is revoked.")
	}
	if key.Adopted {
		_, err := fmt.Fprintf(c.stdout, "The key %s has adopted the token.\n", key.Name)
		return err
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
	if slices.ContainsFunc(keys.Keys, func(key client.Key) bool { return key.Team != "" }) {
		rows[0] = append(rows[0], "TEAM", "ROLE")
	}
	for _, key := range keys.Keys {
		state := "active"
		switch {
		case key.RevokedAt != nil:
			state = "revoked " + key.RevokedAt.Format(time.RFC3339)
		case key.ExpiresAt != nil && key.ExpiresAt.Before(time.Now()):
			state = "expired " + key.ExpiresAt.Format(time.RFC3339)
		case key.ExpiresAt != nil:
			state = "active until " + key.ExpiresAt.Format(time.RFC3339)
		}
		if key.Adopted {
			state += ", adopted"
		}
		if key.TimedSignatures && key.RevokedAt == nil {
			state += ", stored in plain text"
		}
		row := []string{key.Name, key.CreatedAt.Format(time.RFC3339), state, key.Team, string(key.Role)}
		rows = append(rows, row[:len(rows[0])])
	}
	return c.printTable(rows)
}

type keyRevokeCommand struct {
	Name keyName `arg:"" help:"The key's name."`
	Connection
}

func (k *keyRevokeCommand) Run(c *console) error {
	name := string(k.Name)
	if err := k.client().RevokeKey(c.ctx, name); err != nil {
		return err
	}
	return c.printDone(k.JSON, map[string]string{"revoked": name}, "Revoked "+name+". Its links go on redirecting.")
}
