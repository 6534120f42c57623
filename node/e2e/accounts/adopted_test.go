package accounts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

const (
	shlinkToken = "3f2b8c1e-7a4d-4e0b-9c55-1d2e3f4a5b6c"
	yourlsToken = "1002a612b4"
	kuttToken   = "V1StGXR8_Z5jdHi6B-myTV1StGXR8_Z5jdHi6B-m"
)

func adopt(n *node, credential, name, token, more string) answer {
	return call(n, credential, "POST /keys", fmt.Sprintf(`{"name":%q,"secret":%q%s}`, name, token, more))
}

// backupText returns the bytes of all records in a backup.
func backupText(t *testing.T, n *node) (text string) {
	t.Helper()
	_, err := archive.Read(strings.NewReader(call(n, admin, "GET /backup", "").Body), kv.Visitor{
		Entry: func(entry kv.Entry) error { text += string(entry.Data); return nil },
		Tally: func(kv.Tally) error { return nil },
	})
	must(t, err)
	return text
}

func TestAdoptedTokens(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3, "--trusted-proxies=127.0.0.1")
	n := c.Nodes[0]
	newTeams(t, n, "sales")
	adopt(n, admin, "shlink", shlinkToken, `,"team":"sales","role":"manager"`).Expect(t, http.StatusCreated, `"adopted":true`)
	adopt(n, admin, "kutt", kuttToken, "").Expect(t, http.StatusCreated)
	for range 2 { // as after a lost answer
		adopt(n, admin, "yourls", " "+yourlsToken+"\r\n", "").Expect(t, http.StatusCreated, `"timedSignatures":true`)
	}
	everywhere := func(token string, status int, texts ...string) {
		t.Helper()
		for _, n := range c.Nodes {
			call(n, token, "GET /me", "").Expect(t, status, texts...)
		}
	}
	everywhere(shlinkToken, http.StatusOK, `"name":"shlink"`, `"role":"manager"`)
	everywhere(kuttToken, http.StatusOK, `"name":"kutt"`)
	everywhere(yourlsToken, http.StatusOK, `"name":"yourls"`)

	t.Run("refusals", func(t *testing.T) {
		for token, cause := range map[string]string{
			"123456789": "this one has 9", strings.Repeat("x", 257): "this one has 257", " \n": "this one has 0",
			"two words here": "a space", "first-line\nsecond": "a second line", "srk_name_ABCDEFGH": "prefix",
		} {
			adopt(n, admin, "new", token, "").Expect(t, http.StatusBadRequest, cause, `"field":"secret"`)
		}
		adopt(n, admin, "new", kuttToken, "").Expect(t, http.StatusConflict, "revoke it first")
		adopt(n, admin, "new", admin, "").Expect(t, http.StatusConflict, "admin token")
		adopt(n, admin, "kutt", "another-token", "").Expect(t, http.StatusConflict, "exists")
		adopt(n, admin, "kutt", kuttToken, `,"team":"sales"`).Expect(t, http.StatusConflict, "exists")
		for _, guess := range []string{admin, kuttToken, "nobody-has-this"} {
			refused(t, adopt(n, shlinkToken, "new", guess, `,"team":"sales"`), http.StatusForbidden, code.AdminOnly)
		}
	})

	t.Run("guesses at short tokens", func(t *testing.T) {
		from := func(address, token string) answer {
			return n.Do(request{Path: "/api/v1/me", Token: token, Header: map[string]string{"X-Forwarded-For": address}})
		}
		for range 100 {
			from("2001:db8::1", yourlsToken).Expect(t, http.StatusOK)
		}
		wrong := 0
		for ; wrong < 100 && from(fmt.Sprint("2001:db8::", wrong), fmt.Sprintf("%010d", wrong)).Status == http.StatusUnauthorized; wrong++ {
		}
		if wrong < 30 || wrong > 35 {
			t.Errorf("one subscriber had %d guesses, want 30 and the few that time adds", wrong)
		}
		refused(t, from("2001:db8::1", yourlsToken), http.StatusTooManyRequests, code.SignInLimited)
		from("2001:db8::1", kuttToken).Expect(t, http.StatusOK)
		from("2001:db8:1::1", yourlsToken).Expect(t, http.StatusOK)
	})

	t.Run("who sees a token", func(t *testing.T) {
		signer, err := n.Admin().IssueKey(t.Context(), client.NewKey{Name: "signer", TimedSignatures: new(true)})
		must(t, err)
		const hashed = "hashed-only"
		adopt(n, admin, "hashed", hashed, `,"timedSignatures":false`).Expect(t, http.StatusCreated)
		shown := call(n, admin, "GET /keys", "").Body + call(n, admin, "GET /audit", "").Expect(t, http.StatusOK, `\"adopted\":true`).Body + n.Log()
		backup := backupText(t, n)
		for token, plain := range map[string]bool{shlinkToken: false, kuttToken: false, hashed: false, yourlsToken: true, signer.Token: true} {
			if strings.Contains(shown, token) || strings.Contains(backup, token) != plain {
				t.Errorf("%s is shown: %t, and in the backup: %t", token, strings.Contains(shown, token), strings.Contains(backup, token))
			}
		}
		must(t, n.Admin().RevokeKey(t.Context(), "signer"))
		if strings.Contains(backupText(t, n), signer.Token) {
			t.Error("a revoked key's token is still in the backup")
		}
	})

	must(t, n.Admin().RevokeKey(t.Context(), "kutt"))
	everywhere(kuttToken, http.StatusUnauthorized, string(code.TokenRevoked))
	adopt(n, admin, "kutt", kuttToken, "").Expect(t, http.StatusConflict, "was revoked")
	adopt(n, admin, "second", kuttToken, "").Expect(t, http.StatusCreated)
	rotated, err := n.Admin().RotateKey(t.Context(), "yourls")
	must(t, err)
	if rotated.Adopted || !rotated.TimedSignatures {
		t.Errorf("the rotated key is %+v", rotated)
	}
	c.Restart()
	everywhere(kuttToken, http.StatusOK, `"name":"second"`)
	everywhere(yourlsToken, http.StatusUnauthorized, string(code.TokenUnknown))
	everywhere(rotated.Token, http.StatusOK, `"name":"yourls"`)
}
