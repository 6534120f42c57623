package web_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

// The proxy ends TLS and sends the node its own Host, so only the forwarded headers say where the reader is.
func (s scene) behindHTTPSProxy(t *testing.T) {
	front := newProxy(t, s.node(0))
	front.EnableHTTP2 = true
	front.StartTLS()
	s.usePages(t, front.URL)
}

func (s scene) onHTTPSNode(t *testing.T) {
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	lender.Close()
	pair := lender.TLS.Certificates[0]
	cert, key := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	private, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err := errors.Join(err,
		os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600),
		os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	node := testcluster.New(t, 1, "--tls-cert", cert, "--tls-key", key).Nodes[0]
	node.Launch()
	addr := strings.TrimPrefix(node.URL, "http://")
	var messages strings.Builder
	if cli.Run(t.Context(), []string{"health", "--listen", addr, "--tls-cert", cert, "--wait=1m"}, nil, &messages, &messages) != 0 {
		t.Fatalf("health: %s", &messages)
	}
	s.usePages(t, "https://"+addr)
}

// usePages goes through every page, and checks that each address that it hands out starts with origin.
func (s scene) usePages(t *testing.T, origin string) {
	b := newTab(t, s.browser)
	command(b, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	b.open(origin)
	b.shorten(s.site+"/secure", "sicher-ü")
	const slug = "/sicher-%C3%BC"
	b.waitFor(`document.querySelector("#result-url").href`, origin+slug)
	b.click("#result-copy")
	b.see("#toast", "Copied to the clipboard")
	if copied, scanned := b.clipboard(), b.scan("#result .qr img"); copied != origin+slug || scanned != copied {
		t.Errorf("copied %s and scanned %s, want %s", copied, scanned, origin+slug)
	}
	b.click("#result-stats")
	b.click(`.link-head [data-action="edit"]`)
	b.fill("#edit-title", "Encrypted")
	b.press(kb.Enter)
	b.see(".link-title", "Encrypted")

	b.open(origin + "/app/preview")
	b.fill(`[name="link"]`, origin+slug)
	b.press(kb.Enter)
	b.see("#destination", s.site+"/secure")
	b.open(origin + "/app/docs")
	b.waitVisible(".operation")
	b.waitFor(`[...document.querySelectorAll("pre:not(.template)")].every(e => e.textContent.includes("'`+origin+`/"))`, "true")

	b.open(origin + "/app")
	b.signIn(testcluster.AdminToken)
	b.click(`nav [href="/app/cluster"]`)
	b.see(".health h2", "Running on one node")
	b.click(`nav [href="/app/top"]`)
	b.waitVisible(".leaders, .state:not(.bad)")
	b.click(`nav [href="/app/links"]`)
	b.act("sicher-ü", "delete")
	b.click("#delete-dialog .danger")
	b.see("#toast", "Deleted /sicher-ü")
	b.open(origin + slug)
	b.see("h1", "This link was deleted")

	command(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(origin)
	b.shorten(s.site+"/secure", "unscripted")
	b.see("#result-url", origin+"/unscripted")
}
