package cli

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/slugring/slugring/node/client"
)

const (
	healthTimeout  = 4 * time.Second
	healthInterval = 100 * time.Millisecond
)

// healthCommand names its flags as serve does, so that in a container it finds the node from the same environment.
type healthCommand struct {
	Listen    string        `default:"127.0.0.1:8080" placeholder:"ADDR" help:"The node's --listen (default: ${default})."`
	TLSCert   string        `placeholder:"FILE" help:"The node's --tls-cert, if it serves HTTPS."`
	ACMEEmail string        `name:"acme-email" placeholder:"ADDRESS" help:"The node's --acme-email, likewise."`
	Wait      time.Duration `placeholder:"DURATION" help:"Keep trying for this long, such as 2m."`
}

func (*healthCommand) Help() string {
	return `In a container it finds the node by that node's flags and variables, and needs none of its own.

Examples:

    # After a restart, before going on to the next node.
    slugring health --listen :8080 --wait 2m`
}

// BeforeResolve lets the flags of a container's node stand in for those that this command is not given.
func (*healthCommand) BeforeResolve(line *kong.Context) error {
	// In a container, process 1 is the node or an init that started it. Anywhere else it names no node.
	command, _ := os.ReadFile("/proc/1/cmdline")
	words := strings.Split(string(command), "\x00")
	line.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if value := serveFlag(words, flag.Name); value != "" {
			return value, nil
		}
		return nil, nil
	}))
	return nil
}

// serveFlag returns the value that a command line gives to a flag of `slugring serve`, if any.
func serveFlag(words []string, name string) (value string) {
	serves := false
	for i := 1; i < len(words); i++ {
		previous, word := words[i-1], words[i]
		switch attached, isAttached := strings.CutPrefix(word, "--"+name+"="); {
		case !serves:
			serves = filepath.Base(previous) == "slugring" && word == "serve"
		case isAttached:
			value = attached
		case previous == "--"+name:
			value = word
		}
	}
	return value
}

func (h *healthCommand) Run(c *console) error {
	url, err := h.url()
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(h.Wait); ; time.Sleep(healthInterval) {
		err := askReady(c.ctx, url)
		if err == nil {
			_, err = fmt.Fprintln(c.stdout, "ready")
			return err
		}
		if time.Now().After(deadline) || c.ctx.Err() != nil {
			return err
		}
	}
}

func (h *healthCommand) url() (string, error) {
	host, port, err := net.SplitHostPort(h.Listen)
	if err != nil {
		return "", fmt.Errorf("--listen is %q; use an address such as 127.0.0.1:8080", h.Listen)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "http"
	if h.TLSCert != "" || h.ACMEEmail != "" {
		scheme = "https"
	}
	return scheme + "://" + net.JoinHostPort(host, port) + "/readyz", nil
}

func askReady(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	// The certificate is for the public name, not this address, and the request carries no secret.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w. Check that the node runs, with the same --listen and --tls-cert or --acme-email", url, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	why := client.Problem{Detail: response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&why) // without a document, the status is all there is
	return fmt.Errorf("not ready: %s", why.Detail)
}
