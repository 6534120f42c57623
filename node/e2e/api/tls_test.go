package api_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

const certificateExpiry = 4_000_000_000

// writeCertificate makes a certificate for 127.0.0.1, and returns a client that trusts it alone.
func writeCertificate(t *testing.T, certPath, keyPath string) *http.Client {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{NotAfter: time.Unix(certificateExpiry, 0), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, encodeErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	if err := errors.Join(keyErr, certErr, encodeErr,
		os.WriteFile(certPath, certPEM, 0o600),
		os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
}

// startHTTPS returns a ready node, and its address.
func startHTTPS(t *testing.T, cert, key string, flags ...string) (*testcluster.Node, string) {
	t.Helper()
	node := testcluster.Start(t, 0).NewNode(append(flags, "--bootstrap-expect=1", "--tls-cert", cert, "--tls-key", key)...)
	node.Launch()
	addr := strings.TrimPrefix(node.URL, "http://")
	var messages strings.Builder
	if status := cli.Run(t.Context(), []string{"health", "--listen", addr, "--tls-cert", cert, "--wait=1m"}, nil, &messages, &messages); status != 0 {
		t.Fatalf("health: %s", &messages)
	}
	return node, addr
}

func TestHTTPSAnswersATimeOutOnlyOnceARequestHasBegun(t *testing.T) {
	t.Parallel()
	cert, key := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	trust := writeCertificate(t, cert, key).Transport.(*http.Transport).TLSClientConfig
	_, addr := startHTTPS(t, cert, key, "--read-timeout=2s")
	for name, test := range map[string]struct{ sent, statusLine string }{
		"silent":  {"", ""},
		"stalled": {"GET /healthz HTTP/1.1\r\nHo", "HTTP/1.1 408 Request Timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, err := tls.Dial("tcp", addr, trust)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			_, sendErr := io.WriteString(conn, test.sent)
			answer, readErr := io.ReadAll(conn)
			if got, _, _ := strings.Cut(string(answer), "\r\n"); got != test.statusLine || sendErr != nil || readErr != nil {
				t.Errorf("got %q, want %q; errors %v, %v", got, test.statusLine, sendErr, readErr)
			}
		})
	}
}

func TestHTTPSFollowsItsCertificateFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cert, key := filepath.Join(dir, "cert"), filepath.Join(dir, "key")
	old := writeCertificate(t, cert, key)
	node, addr := startHTTPS(t, cert, key)
	ask := func(client *http.Client, method, path, body, want string) error {
		request, _ := http.NewRequest(method, "https://"+addr+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+testcluster.AdminToken)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(answer), want) {
			err = fmt.Errorf("%s lacks %s: %s", path, want, answer)
		}
		return err
	}
	create := func(client *http.Client) error {
		return ask(client, http.MethodPost, "/api/v1/links", `{"destination": "https://example.com/"}`, `"shortUrl":"https://`+addr+"/")
	}
	if err := errors.Join(create(old), ask(old, http.MethodGet, "/metrics", "", "slugring_tls_certificate_expiry_timestamp_seconds 4e+09")); err != nil {
		t.Fatal(err)
	}

	// Half of a renewal: the certificate is new, and its key has not come yet.
	renewed := writeCertificate(t, cert, key+".new")
	node.WaitLog(0, "keeping the old certificate")
	if err := create(old); err != nil {
		t.Errorf("while the files do not match: %v", err)
	}
	if err := os.Rename(key+".new", key); err != nil {
		t.Fatal(err)
	}
	testcluster.Eventually(t, func() error { return create(renewed) })
	if create(old) == nil {
		t.Error("the old certificate is still served")
	}
}
