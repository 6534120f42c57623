package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestUsersTeamsSettingsAndTheAuditList(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	const email = "user@example.com"
	admin.run("user", "invite", "User@example.com", "--admin").expect(0, node.URL+"/app/invitation#sri_")
	admin.run("user", "invite", email).expect(1, "exists")
	admin.run("user", "demote", email).expect(0, email+": invited\n")
	admin.run("team", "create", "Sales").expect(0, "sales")
	admin.run("team", "add", "sales", email, "--role", "manager").expect(0, "now manager")
	admin.run("team", "groups", "sales", "cn=staff,dc=example=viewer").expect(0, "cn=staff,dc=example", email)
	admin.run("user", "list", "USER@").expect(0, "sales (manager)")
	admin.run("user", "disable", email).expect(0, "disabled")
	admin.run("user", "reset", email).expect(1, "enable them first")

	key := printed[client.Key](admin, "key", "create", "dashboard", "--team", "sales", "--role", "viewer", "--expires", "90d")
	viewer := operator{t, node.URL, key.Token}
	viewer.run("whoami").expect(0, "key dashboard", "sales (viewer)")
	viewer.run("team", "remove", "sales", email).expect(1, "manager")
	admin.run("key", "list").expect(0, "active until", "viewer")
	admin.run("team", "remove", "sales", email).expect(0)
	admin.run("team", "delete", "sales").expect(0)
	admin.run("user", "delete", email).expect(0)
	expectEqual(t, len(printed[client.UserPage](admin, "user", "list").Users), 0)

	expectEqual(t, printed[client.Settings](admin, "settings", "keepExpired=1 week").KeepExpired, "7d")
	admin.run("settings", "keepExpired=3M").expect(1, "minutes or months")
	admin.run("settings", "keep=1d").expect(1, "keepExpired")
	expectEqual(t, printed[client.Settings](admin, "settings", "keepExpired=").KeepExpired, "forever")
	admin.run("audit", "--action", "user", "--limit", "2").expect(0, "user.delete", `{"disabled":true}`)
}

func TestAdoptingATokenFromAFile(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	admin.run("key", "create", "blog", "--secret-file", file("\ufeff1002a612b4\r\n")).expect(0, "adopted the token")
	operator{t, node.URL, "1002a612b4"}.run("whoami").expect(0, "key blog")
	admin.run("key", "list").expect(0, "adopted, stored in plain text")

	utf16 := "\xff\xfe" + strings.Join(strings.Split("abcdef0123\r\n", ""), "\x00") + "\x00"
	key := printed[client.Key](admin, "key", "create", "wiki", "--secret-file", file(utf16), "--no-timed-signatures")
	expectEqual(t, key, client.Key{Name: "wiki", CreatedAt: key.CreatedAt, Adopted: true})
	operator{t, node.URL, "abcdef0123"}.run("whoami").expect(0, "key wiki")

	admin.run("key", "create", "empty", "--secret-file", file("\n")).expect(1, "is empty")
	admin.run("key", "create", "two", "--secret-file", file("1002a612b5\n1002a612b6\n")).expect(1, "a second line")
	expectEqual(t, printed[client.Key](admin, "key", "create", "signer", "--timed-signatures").TimedSignatures, true)
}
