package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/slugring/slugring/node/client"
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

func (r Retrying) retry() *client.Retry { return &client.Retry{Limit: r.RetryFor} }

// nextStep says what to do about a call that failed because of the connection's flags, or returns "".
func nextStep(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, client.ErrForeignAnswer):
		return "Check that --url is a slugring node, with the right scheme."
	case client.HasStatus(err, http.StatusUnauthorized):
		return "Pass a token with --token, --token-file or SLUGRING_TOKEN. An admin token that was made at founding is in admin-token, in each node's data directory."
	case lacksRoute(err):
		return "If the node runs an older release than this command, name an upgraded one with --url."
	case !errors.Is(err, client.ErrNoAnswer):
		return ""
	case untrusted:
		return "Use the name on the node's certificate in --url, and make this system trust its issuer."
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, http.ErrSchemeMismatch):
		return "Check that the node runs, and that --url has its scheme, http:// or https://"
	}
	return "Start a node with `slugring serve`, or name one with --url."
}
