package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/mail"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/server/acme"
	"github.com/valyala/fasthttp"
)

// plainShare is the part of --max-connections that --http-listen gets.
const plainShare = 4

func (s *Settings) servesTLS() bool { return s.TLSCert != "" || s.ACMEEmail != "" }

// plainAddress returns where to serve plain HTTP beside HTTPS, or "".
func (c *Config) plainAddress() string {
	host, port, _ := net.SplitHostPort(c.Listen)
	switch {
	case c.HTTPListen == "off":
		return ""
	case c.HTTPListen == "" && c.ACMEEmail != "" && port == "443":
		return net.JoinHostPort(host, "80")
	}
	return c.HTTPListen
}

// authorityClient checks the flags of ACME, and returns nil if it is off.
func (s *Settings) authorityClient() (*http.Client, error) {
	if s.ACMEEmail == "" {
		if s.ACMECA != "" {
			return nil, errors.New("--acme-ca has no effect without --acme-email, which turns on automatic certificates")
		}
		return nil, nil
	}
	if address, err := mail.ParseAddress(s.ACMEEmail); err != nil || address.Address != s.ACMEEmail {
		return nil, fmt.Errorf("--acme-email: %q is not an address such as ops@example.com", s.ACMEEmail)
	}
	if directory, err := url.Parse(s.ACMEDirectory); err != nil || directory.Scheme != "https" || directory.Host == "" {
		return nil, fmt.Errorf("--acme-directory: %q is not an https URL", s.ACMEDirectory)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if s.ACMECA != "" {
		roots, err := os.ReadFile(s.ACMECA)
		if err != nil {
			return nil, fmt.Errorf("--acme-ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(roots) {
			return nil, fmt.Errorf("--acme-ca: %s holds no PEM certificate", s.ACMECA)
		}
	}
	return &http.Client{Transport: transport}, nil
}

// serveTLS puts the listener under TLS. A host with no automatic certificate gets that of --tls-cert, or else a placeholder.
func (n *Node) serveTLS() error {
	if !n.config.servesTLS() {
		return nil
	}
	if n.config.ACMEEmail == "" {
		n.listener = tls.NewListener(n.listener, n.certificate.Config())
		return nil
	}
	placeholder, err := acme.Placeholder()
	config := &tls.Config{NextProtos: []string{"http/1.1"}, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return placeholder, nil }}
	if n.certificate != nil {
		config = n.certificate.Config()
	}
	otherwise := config.GetCertificate
	config.NextProtos = append(config.NextProtos, acme.Protocols()...)
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if automatic, err := n.acme.Certificate(hello); automatic != nil || err != nil {
			return automatic, err
		}
		return otherwise(hello)
	}
	n.listener = tls.NewListener(n.listener, config)
	return err
}

// openPlainListener takes its share out of the main listener's limit.
func (n *Node) openPlainListener(limit *socket.Limit) error {
	address := n.config.plainAddress()
	if address == "" {
		return nil
	}
	if !n.config.servesTLS() {
		return errors.New("--http-listen is for plain HTTP beside HTTPS; add --acme-email or --tls-cert, or use --listen alone")
	}
	listener, err := listen("--http-listen", address)
	if err != nil {
		return err
	}
	own := *limit
	own.Connections, own.WaitingBytes = max(1, limit.Connections/plainShare), limit.WaitingBytes/plainShare
	limit.Connections, limit.WaitingBytes = max(1, limit.Connections-own.Connections), limit.WaitingBytes-own.WaitingBytes
	n.plainListener = socket.NewListener(listener, own, n.log)
	n.onClose(func() { _ = n.plainListener.Close() }) // a shutdown has usually closed it
	return nil
}

func (n *Node) stopPlainHTTP(ctx context.Context) error {
	if n.plainHTTP == nil {
		return nil
	}
	_ = n.plainListener.Close() // it fails only if it is closed
	return n.plainHTTP.shutdown(ctx)
}

func (n *Node) openACME(flags parsedFlags) (err error) {
	if n.plainListener != nil {
		n.guard.HTTPSPort = strconv.Itoa(n.listener.Addr().(*net.TCPAddr).Port)
	}
	if flags.authority == nil {
		return nil
	}
	n.acme, err = acme.Open(n.store, n.collections, acme.Config{
		Email: n.config.ACMEEmail, Directory: n.config.ACMEDirectory, HTTP: flags.authority, AnswersHTTP: n.plainListener != nil,
		BaseHost: flags.rules.BaseHost(), Domains: n.domains, Clock: n.config.Clock, Log: n.log,
	})
	n.tasks = append(n.tasks, n.acme.Run)
	n.onClose(flags.authority.CloseIdleConnections)
	return err
}

// route answers a request, which may be an authority's challenge.
func (n *Node) route(request *fasthttp.RequestCtx) *route.Route {
	if n.acme != nil && bytes.HasPrefix(request.Path(), []byte(acme.ChallengePrefix)) {
		host, _, _ := input.Domain(string(n.guard.Proxies.Host(request)))
		if answer, ok := n.acme.Answer(host, string(request.Path())); ok {
			request.SuccessString("text/plain", answer)
			return n.routes.VisitRoute()
		}
	}
	return n.routes.Serve(request)
}

func (n *Node) certificateState(host string) *client.Certificate {
	if n.acme == nil {
		return nil
	}
	return n.acme.State(host)
}

// certificateExpiry returns when the first of the served certificates expires, or the zero time.
func (n *Node) certificateExpiry() (first time.Time) {
	if n.acme != nil {
		first = n.acme.Expires()
	}
	if n.certificate != nil && (first.IsZero() || n.certificate.Expires().Before(first)) {
		first = n.certificate.Expires()
	}
	return first
}
