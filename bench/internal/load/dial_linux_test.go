package load

import (
	"encoding/pem"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

// Only on Linux does SSL_CERT_FILE name the trusted roots.
func TestHTTPS(t *testing.T) {
	server := httptest.NewTLSServer(redirectTo(0))
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	expect(t, viralPlan(20, &url.URL{Scheme: "https", Host: server.Listener.Addr().String()}), 20, nil)
}
