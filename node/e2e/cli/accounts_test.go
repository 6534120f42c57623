package cli_test

import (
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
