// Package testprovider runs a real OpenID Connect provider on loopback, npm's oidc-provider, for the packages beside internal.
package testprovider

import (
	"bufio"
	_ "embed"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

//go:embed provider.mjs
var script []byte

const library = "../../../.ci/eslint.d/node_modules/oidc-provider/lib/index.js"

// Place is where the provider tells a person's address and groups.
type Place string

// The places.
const (
	IDToken  Place = "id_token"
	UserInfo Place = "userinfo"
)

// Start runs a provider until the test ends, and returns the flags of nodes that use it and have baseURL.
// Its form takes any password, and the login ada+staff is ada@example.com in the group staff.
// In the group unverified, her address is not verified.
func Start(t testing.TB, baseURL string, claims Place) (flags []string) {
	t.Helper()
	testcluster.Slow(t)
	if _, err := os.Stat(library); err != nil {
		testcluster.Missing(t, "npm's oidc-provider (npm ci --prefix .ci/eslint.d)")
	}
	file := filepath.Join(t.TempDir(), "provider.mjs")
	check := func(err error) {
		if err != nil {
			t.Fatalf("start the provider: %v", err)
		}
	}
	check(os.WriteFile(file, script, 0o600))
	provider := exec.Command(testcluster.Need(t, "node"), file, library, baseURL+"/api/v1/sso/callback", string(claims))
	var complaints strings.Builder
	provider.Stderr = &complaints
	input, err := provider.StdinPipe()
	check(err)
	output, err := provider.StdoutPipe()
	check(err)
	check(provider.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = provider.Wait()
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return []string{"--base-url", baseURL, "--oidc-issuer", issuer, "--oidc-client-id=slugring", "--oidc-client-secret=the-client-secret"}
		}
	}
	t.Fatalf("the provider ended with %v: %s", provider.Wait(), complaints.String())
	return nil
}
