package domains_test

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

// startSecure starts nodes that serve HTTPS, and waits until they are ready.
func startSecure(c *testcluster.Cluster) {
	for _, n := range c.Nodes {
		n.UseTLS()
		n.Launch()
	}
	for _, n := range c.Nodes {
		n.WaitReady()
	}
}

func call(t *testing.T, n *node, method, path, body string, status int, texts ...string) answer {
	t.Helper()
	return n.Do(request{Method: method, Path: path, Token: admin, Body: body}).Expect(t, status, texts...)
}

// awaitOne waits until all running nodes serve one valid certificate for a host, which is not old.
func awaitOne(t *testing.T, a *authority, c *testcluster.Cluster, host string, old *x509.Certificate) (one *x509.Certificate) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		one = nil
		return c.Each(func(n *node) error {
			served, err := a.served(n, host)
			if err == nil && (served.Equal(old) || one != nil && !served.Equal(one)) {
				err = fmt.Errorf("%s serves another certificate for %s", n.Name, host)
			}
			one = served
			return err
		})
	})
	return one
}

func TestThreeNodesShareACertificate(t *testing.T) {
	t.Parallel()
	a := startAuthority(t)
	c := testcluster.New(t, 3, a.flags...)
	plainPorts := map[*node]string{}
	leadPort80 := func(without *node) {
		var addresses []string
		for n, address := range plainPorts {
			if n != without {
				addresses = append(addresses, address)
			}
		}
		a.port80.targets.Store(&addresses)
	}
	for _, n := range c.Nodes {
		plainPorts[n] = testcluster.FreeAddr(t)
		n.Flags = append(n.Flags, "--http-listen="+plainPorts[n])
	}
	startSecure(c)
	var primary *node
	testcluster.Eventually(t, func() error {
		primaries := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *node) bool { return !n.Server().Store().Owns(store.Certificates.Key("brand.test")) })
		if len(primaries) != 1 {
			return errors.New("the nodes do not all see each other yet")
		}
		primary = primaries[0]
		return nil
	})
	leadPort80(primary) // so the node that orders is never the one that is challenged
	call(t, primary, http.MethodPost, "/api/v1/domains", `{"host":"brand.test"}`, http.StatusCreated)
	call(t, primary, http.MethodPost, "/api/v1/links", `{"domain":"brand.test","slug":"sale","url":"`+target+`"}`, http.StatusCreated, "https://brand.test/sale")

	first := awaitOne(t, a, c, "brand.test", nil)
	for _, n := range c.Nodes {
		expectLeads(t, n, "brand.test", "/sale", target)
		if _, err := a.served(n, "stranger.test"); err == nil {
			t.Errorf("%s has a certificate for a host that is not registered", n.Name)
		}
		if got := plainGet(t, plainPorts[n], "brand.test", "/sale", ""); got.Location() != target {
			t.Errorf("port 80 answers a short link with %d", got.Status)
		}
	}
	if issued := a.issued(t); issued != 1 || a.port80.passed.Load() == 0 {
		t.Errorf("%d certificates were issued, after %d challenges", issued, a.port80.passed.Load())
	}
	call(t, primary, http.MethodGet, "/api/v1/domains/brand.test", "", http.StatusOK, first.NotAfter.Format(time.RFC3339))
	call(t, primary, http.MethodGet, "/metrics", "", http.StatusOK, "tls_certificate_expiry_timestamp_seconds")

	t.Run("port 80 serves nothing else", func(t *testing.T) {
		address := plainPorts[primary]
		for path, want := range map[string]int{"/readyz": 200, "/app/links": 302, "/.well-known/acme-challenge/guess": 404} {
			got := plainGet(t, address, address, path, "")
			if got.Status != want || want == 302 && got.Location() != primary.URL+path {
				t.Errorf("%s: got %d %s", path, got.Status, got.Location())
			}
		}
		if got := plainGet(t, address, address, "/api/v1/links", admin); got.Status != http.StatusForbidden {
			t.Errorf("a call with a token got %d", got.Status)
		}
	})

	t.Run("a backup holds no key", func(t *testing.T) {
		var kinds []string
		_, err := archive.Read(strings.NewReader(call(t, primary, http.MethodGet, "/api/v1/backup", "", http.StatusOK).Body), kv.Visitor{
			Entry: func(entry kv.Entry) error { kinds = append(kinds, store.KindOf(entry.Key).Name); return nil },
			Tally: func(kv.Tally) error { return nil },
		})
		all := strings.Join(kinds, ",")
		if must(t, err); !strings.Contains(all, store.Domains.Name) || strings.Contains(all, store.Certificates.Name) || strings.Contains(all, store.ACMEAccounts.Name) {
			t.Errorf("it holds %s", all)
		}
	})

	primary.Stop()
	for _, n := range c.Nodes {
		n.Clock.Advance(61 * 24 * time.Hour)
	}
	renewed := awaitOne(t, a, c, "brand.test", first)
	primary.Start()
	if back := awaitOne(t, a, c, "brand.test", first); !back.Equal(renewed) || a.issued(t) != 2 {
		t.Errorf("%d certificates were issued in all", a.issued(t))
	}
}

func TestACertificateWithOnlyPort443(t *testing.T) {
	t.Parallel()
	a := startAuthority(t)
	c := testcluster.New(t, 1, append(a.flags, "--base-url=https://s.test")...)
	n := c.Nodes[0]
	startSecure(c)

	// Nothing leads to the node yet, as when DNS has not been changed.
	testcluster.Eventually(t, func() error {
		var d client.Domain
		if call(t, n, http.MethodGet, "/api/v1/domains/default", "", http.StatusOK).Decode(t, &d); !strings.Contains(d.Certificate.Error, "prove control") {
			return errors.New("the failure is not reported")
		}
		return nil
	})
	n.WaitLog(0, "cannot get a certificate")
	a.port443.targets.Store(&[]string{strings.TrimPrefix(n.URL, "https://")})
	call(t, n, http.MethodPost, "/api/v1/domains", `{"host":"go"}`, http.StatusCreated)
	n.Clock.Advance(time.Minute)
	first := awaitOne(t, a, c, "s.test", nil)

	n.Stop()
	n.Start()
	if again := awaitOne(t, a, c, "s.test", nil); !again.Equal(first) || a.issued(t) != 1 {
		t.Errorf("after a restart, %d certificates have been issued", a.issued(t))
	}
}

func TestBadFlagsOfHTTPSAreNamed(t *testing.T) {
	t.Parallel()
	const local = "--acme-directory=https://127.0.0.1:1/dir "
	for flags, want := range map[string]string{
		local + "--acme-email=ops":                                       "--acme-email",
		local + "--acme-email=ops@example.com --acme-ca=acme_test.go":    "holds no PEM",
		"--acme-email=ops@example.com --acme-directory=http://127.0.0.1": "--acme-directory",
		"--acme-ca=roots.pem":                                            "without --acme-email",
		"--http-listen=127.0.0.1:0":                                      "beside HTTPS",
	} {
		config, err := server.ParseConfig(append(strings.Fields(flags), "--listen=127.0.0.1:0", "--data-dir", t.TempDir())...)
		must(t, err)
		if _, err = server.Start(config, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}
