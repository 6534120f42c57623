package domains_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// authority is Let's Encrypt's test server, on loopback. To it every name under .test is 127.0.0.1, and ports 80 and 443 are two relays.
type authority struct {
	flags           []string // for a node
	roots           *x509.CertPool
	port80, port443 *relay
	logFile         string
}

func startAuthority(t *testing.T) *authority {
	testcluster.Slow(t)
	program, dir := testcluster.Need(t, "pebble"), t.TempDir()
	a := &authority{roots: x509.NewCertPool(), port80: startRelay(t), port443: startRelay(t), logFile: filepath.Join(dir, "log")}

	// The authority's own HTTPS uses httptest's certificate for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	own := filepath.Join(dir, "own.pem")
	must(t, os.WriteFile(own, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	address, management := testcluster.FreeAddr(t), testcluster.FreeAddr(t)
	config, err := json.Marshal(map[string]map[string]any{"pebble": {
		"listenAddress": address, "managementListenAddress": management, "certificate": own, "privateKey": own, "keyAlgorithm": "ecdsa",
		"httpPort": a.port80.port, "tlsPort": a.port443.port, "retryAfter": map[string]int{"authz": 1, "order": 1},
		"profiles": map[string]map[string]int{"default": {"validityPeriod": 90 * 24 * 3600}},
	}})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	log, err := os.Create(a.logFile)
	must(t, err)
	command := exec.CommandContext(t.Context(), program, "-config", filepath.Join(dir, "config.json"), "-dnsserver", startNameServer(t))
	command.Env = []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_AUTHZREUSE=0", "PEBBLE_WFE_NONCEREJECT=0"}
	command.Stdout, command.Stderr = log, log
	must(t, command.Start())
	t.Cleanup(func() { _, _ = command.Wait(), log.Close() })

	testcluster.Eventually(t, func() error {
		var root []byte
		for _, url := range []string{address + "/dir", management + "/roots/0"} {
			response, err := lender.Client().Get("https://" + url)
			if err != nil {
				return err
			}
			root, _ = io.ReadAll(response.Body) // a part of it does not parse
			_ = response.Body.Close()
		}
		if !a.roots.AppendCertsFromPEM(root) {
			return fmt.Errorf("the authority's root is %q", root)
		}
		return nil
	})
	a.flags = []string{"--acme-email=ops@example.com", "--acme-directory=https://" + address + "/dir", "--acme-ca=" + own}
	return a
}

func (a *authority) issued(t *testing.T) int {
	log, err := os.ReadFile(a.logFile)
	must(t, err)
	return strings.Count(string(log), "Issued certificate serial")
}

// served returns the certificate that a node has for a host, if the authority issued it.
func (a *authority) served(n *node, host string) (*x509.Certificate, error) {
	conn, err := tls.Dial("tcp", strings.TrimPrefix(n.URL, "https://"), &tls.Config{ServerName: host, RootCAs: a.roots})
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w", host, n.Name, err)
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}

func startNameServer(t *testing.T) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = dns.ActivateAndServe(listener, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { // it ends with the listener
			reply, asked := new(dns.Msg).SetReply(query), query.Question[0]
			if asked.Qtype == dns.TypeA && strings.HasSuffix(asked.Name, ".test.") {
				reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
			}
			_ = w.WriteMsg(reply) // the authority then reports a failure
		}))
	}()
	return listener.Addr().String()
}

// relay passes each connection to the next of its targets, as a load balancer does.
type relay struct {
	port    int
	targets atomic.Pointer[[]string]
	passed  atomic.Int64
}

func startRelay(t *testing.T) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(conn)
		}
	}()
	return r
}

func (r *relay) pass(from net.Conn) {
	defer from.Close()
	targets := r.targets.Load()
	if targets == nil {
		return
	}
	to, err := net.Dial("tcp", (*targets)[int(r.passed.Add(1))%len(*targets)])
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(to, from); _ = to.Close() }()
	_, _ = io.Copy(from, to)
}

// plainGet asks a node's plain port.
func plainGet(t *testing.T, address, host, path, token string) answer {
	t.Helper()
	asked, err := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
	must(t, err)
	if asked.Host = host; token != "" {
		asked.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(asked)
	must(t, err)
	must(t, response.Body.Close())
	return answer{Status: response.StatusCode, Header: response.Header}
}
