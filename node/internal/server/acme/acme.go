// Package acme gets certificates from an ACME authority (RFC 8555), and keeps them in a collection. One node
// orders each certificate, any node answers its challenge, and every node serves it. It imports store and link/domain.
package acme

import (
	"context"
	"crypto/tls"
	"iter"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
	protocol "golang.org/x/crypto/acme"
)

// maxRecords leaves room for the certificates of deleted domains, which stay until they expire.
const maxRecords = 20_000

// Config is what a Manager needs of its node.
type Config struct {
	Email, Directory string
	HTTP             *http.Client // reaches the authority
	// AnswersHTTP says that the nodes listen for plain HTTP too, which allows the challenge HTTP-01.
	AnswersHTTP bool
	BaseHost    string
	Domains     *domain.Registry
	Clock       *clock.Clock
	Log         *slog.Logger
}

// Manager is one node's part in getting and serving the cluster's certificates.
type Manager struct {
	config  Config
	cluster *kv.Store
	records *collection.Collection[record]
}

// record is a host's certificate, and the attempt to get the next.
type record struct {
	PEM       []byte    `json:"pem,omitempty"` // the key and the chain
	Directory string    `json:"directory,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`

	// NextAttempt is when to renew or to try again. A node that begins an attempt moves it past the attempt's timeout.
	NextAttempt time.Time `json:"nextAttempt,omitzero"`
	Attempt     string    `json:"attempt,omitempty"` // a random name of the one under way
	Challenge   challenge `json:"challenge,omitzero"`
	Failures    int       `json:"failures,omitempty"`
	Error       string    `json:"error,omitempty"`

	parsed atomic.Pointer[tls.Certificate]
}

// challenge is what proves control of a host: an answer under a path for HTTP-01, or a key and a certificate for TLS-ALPN-01.
type challenge struct {
	Path   string `json:"path,omitempty"`
	Answer string `json:"answer,omitempty"`
	PEM    []byte `json:"pem,omitempty"`
}

// Open returns a manager with the certificates that this node last saved.
func Open(cluster *kv.Store, collections *collection.Registry, config Config) (*Manager, error) {
	records, err := collection.Open[record](collections, store.Certificates, maxRecords)
	return &Manager{config: config, cluster: cluster, records: records}, err
}

// wants reports a host that is to have a certificate. Authorities certify no name such as go, and hardly any address.
func (m *Manager) wants(host string) bool {
	if host != m.config.BaseHost && !m.config.Domains.Has(host) {
		return false
	}
	_, notAddress := netip.ParseAddr(host)
	return notAddress != nil && strings.Contains(host, ".")
}

func (m *Manager) hosts() iter.Seq[string] {
	hosts := slices.Collect(m.config.Domains.Hosts())
	if !m.config.Domains.Has(m.config.BaseHost) {
		hosts = append(hosts, m.config.BaseHost)
	}
	return slices.Values(slices.DeleteFunc(hosts, func(host string) bool { return !m.wants(host) }))
}

// Certificate returns what to answer a handshake with, or nil if its host has no certificate.
func (m *Manager) Certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	host := strings.ToLower(hello.ServerName)
	if !m.wants(host) {
		return nil, nil
	}
	if slices.Equal(hello.SupportedProtos, []string{protocol.ALPNProto}) {
		return parsePEM(m.challenge(hello.Context(), host).PEM)
	}
	held := m.records.Get(host)
	if held == nil || held.PEM == nil {
		return nil, nil
	}
	if parsed := held.parsed.Load(); parsed != nil {
		return parsed, nil
	}
	parsed, err := parsePEM(held.PEM)
	held.parsed.Store(parsed)
	return parsed, err
}

// Protocols are those that a listener must offer for TLS-ALPN-01, after its own.
func Protocols() []string { return []string{protocol.ALPNProto} }

// challenge reads through a majority if it must, since this node may have missed the write.
func (m *Manager) challenge(ctx context.Context, host string) challenge {
	held, _ := m.records.Newest(ctx, host) // the copy is still worth trying
	if held == nil {
		return challenge{}
	}
	return held.Challenge
}

// ChallengePrefix starts the path of every HTTP-01 challenge.
const ChallengePrefix = "/.well-known/acme-challenge/"

// Answer returns the body that answers an HTTP-01 challenge, if one is open for the host and path.
func (m *Manager) Answer(host, path string) (_ string, ok bool) {
	if !m.wants(host) {
		return "", false
	}
	open := m.challenge(context.Background(), host)
	return open.Answer, open.Path == path
}

// State returns nil for a host that gets no certificate. domain.Default stands for the base URL's host.
func (m *Manager) State(host string) *client.Certificate {
	if host == domain.Default {
		host = m.config.BaseHost
	}
	if !m.wants(host) {
		return nil
	}
	if held := m.records.Get(host); held != nil {
		return &client.Certificate{ExpiresAt: held.ExpiresAt, Error: held.Error}
	}
	return &client.Certificate{}
}

// Expires returns when the first of the served certificates expires, or the zero time if there is none.
func (m *Manager) Expires() (first time.Time) {
	for host, held := range m.records.All() {
		if held.PEM != nil && m.wants(host) && (first.IsZero() || held.ExpiresAt.Before(first)) {
			first = held.ExpiresAt
		}
	}
	return first
}
