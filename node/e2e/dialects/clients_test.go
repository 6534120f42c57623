package dialects_test

import (
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// Tokens as the services make them.
const yourlsToken, kuttToken = "1002a612b4", "V1StGXR8_Z5jdHi6B-myTV1StGXR8_Z5jdHi6B-m"

func TestNpmClients(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	packages, err := filepath.Abs("../../../.ci/eslint.d")
	must(t, err)
	for name, token := range map[string]string{"yourls": yourlsToken, "kutt": kuttToken} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(filepath.Join(packages, "node_modules", name)); err != nil {
				testcluster.Missing(t, "npm's "+name+" (npm ci --prefix .ci/eslint.d)")
			}
			newKey(t, n, client.NewKey{Name: name, Secret: token})
			port := n.URL[strings.LastIndexByte(n.URL, ':')+1:]
			script := exec.CommandContext(t.Context(), testcluster.Need(t, "node"), "testdata/"+name+".mjs", packages, port, token)
			if output, err := script.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
}

// multipartForm takes names and values in turn.
func multipartForm(t *testing.T, pairs ...string) request {
	t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(t, form.SetBoundary("--------------------8dc2f5a7b1e4c90"))
	for i := 0; i < len(pairs); i += 2 {
		must(t, form.WriteField(pairs[i], pairs[i+1]))
	}
	must(t, form.Close())
	return request{Method: http.MethodPost, Path: yourlsPath, Body: body.String(), Header: map[string]string{"Content-Type": form.FormDataContentType()}}
}

func TestWhatShareXAndPrivateBinSend(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	newKey(t, n, client.NewKey{Name: "yourls", Secret: yourlsToken})
	newKey(t, n, client.NewKey{Name: "kutt", Secret: kuttToken})
	n.NewUser(client.NewUser{Email: "user@example.com"})
	leads := func(shortURL, destination string) {
		t.Helper()
		must(t, n.Leads(strings.TrimPrefix(shortURL, n.URL+"/"), destination))
	}

	// ShareX takes the whole body for the link.
	for _, login := range [][]string{{"signature", yourlsToken}, {"username", "user@example.com", "password", testcluster.Password}} {
		sent := multipartForm(t, append(login, "action", "shorturl", "url", target, "format", "simple")...)
		leads(n.Do(sent).Expect(t, http.StatusOK).Body, target)
	}
	body := `{"target":"` + target + `","password":null,"customurl":null,"reuse":false,"domain":""}`
	leads(decoded[struct{ Link string }](t, kutt(n, kuttToken, "POST /links", body).Expect(t, http.StatusCreated)).Link, target)

	// A paste's key is in its fragment.
	const paste = "https://paste.example/?f468483c313401e8#-8hT1jXkC4vKzN2pQ7rWm3sYd5FgB6aE9uLxRc"
	made := decoded[struct{ StatusCode, ShortURL string }](t, n.Do(request{
		Method: http.MethodPost, Path: yourlsPath, Header: map[string]string{"Content-Type": formType},
		Body: encode("signature", yourlsToken, "format", "json", "action", "shorturl", "url", paste),
	}))
	equal(t, made.StatusCode, "200")
	leads(made.ShortURL, paste)
}
