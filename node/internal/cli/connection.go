package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/client"
)

// Connection is the flags that every client command embeds.
type Connection struct {
	URL       string `default:"http://127.0.0.1:8080" placeholder:"URL" help:"Any node of the cluster (default: ${default})."`
	Token     string `help:"The admin token, an API key or a link's manage token."`
	TokenFile string `placeholder:"FILE" help:"Read the token from a file."`
	JSON      bool   `help:"Print JSON, for scripts."`
}

// AfterApply reads --token-file. kong calls it before the command runs.
func (c *Connection) AfterApply() error {
	if c.TokenFile == "" {
		return nil
	}
	if c.Token != "" {
		return errors.New("both --token and --token-file are set, by flag or environment; keep one")
	}
	token, err := os.ReadFile(c.TokenFile)
	if err != nil {
		return fmt.Errorf("--token-file: %w", err)
	}
	if c.Token = strings.TrimSpace(strings.TrimPrefix(string(token), "\ufeff")); c.Token == "" {
		return fmt.Errorf("--token-file: %s is empty", c.TokenFile)
	}
	c.TokenFile = ""
	return nil
}

func (c *Connection) client() *client.Client { return client.New(c.URL, c.Token) }

// Retrying is the flag of commands that run long enough to meet a restart.
type Retrying struct {
	RetryFor time.Duration `default:"30s" help:"How long to keep trying when the cluster stops answering."`
}

func (r Retrying) patience() *client.Patience { return &client.Patience{Limit: r.RetryFor} }
