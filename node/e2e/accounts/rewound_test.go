package accounts_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

// A quarter of the records keep only the replica that missed their last change, and the fourth node has that in memory.
func TestAForcedRemovalUndoesNoChangeThatASurvivorHasHeardOf(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	const users = 24
	c := testcluster.Start(t, 4)
	stale, witness := c.Nodes[0], c.Nodes[1]
	operator := witness.Admin()
	forEach := func(do func(disabled, deleted string) error) (err error) {
		for i := range users {
			err = errors.Join(err, do(fmt.Sprintf("disabled%d@example.com", i), fmt.Sprintf("deleted%d@example.com", i)))
		}
		return err
	}
	must(t, forEach(func(disabled, deleted string) error {
		_, first := operator.InviteUser(t.Context(), client.NewUser{Email: disabled})
		_, second := operator.InviteUser(t.Context(), client.NewUser{Email: deleted})
		return errors.Join(first, second)
	}))
	stale.Stop()
	must(t, forEach(func(disabled, deleted string) error {
		_, err := operator.EditUser(t.Context(), disabled, client.UserEdit{Disabled: new(true)})
		return errors.Join(err, operator.DeleteUser(t.Context(), deleted))
	}))
	c.Nodes[2].Stop()
	c.Nodes[3].Stop()
	stale.Launch()
	testcluster.Eventually(t, func() error {
		_, err := operator.RemoveNodes(t.Context(), client.Removal{Names: []string{"node3", "node4"}, Force: true})
		return err
	})
	c.WaitStable()

	edit := func(disabled, _ string) error {
		user, err := operator.EditUser(t.Context(), disabled, client.UserEdit{Admin: new(true)})
		if err == nil && !user.Disabled {
			t.Errorf("another edit enabled %s", disabled)
		}
		return err
	}
	testcluster.Eventually(t, func() error { return forEach(edit) }) // a rival that writes the copy back may leave an outcome unknown
	// A record that stayed in its register would return at a node's next start, and in every backup.
	testcluster.Eventually(t, func() error {
		return forEach(func(_, deleted string) error {
			value, err := witness.Server().Store().Read(t.Context(), store.Users.Key(deleted))
			if value.Version > 0 {
				return fmt.Errorf("%s is stored", deleted)
			}
			return err
		})
	})
}

func TestAMergeBringsBackNoUserTeamOrWebhookThatWasDeleted(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	operator := n.Admin()
	n.NewUser(client.NewUser{Email: "left@example.com", Admin: true})
	newTeams(t, n, "closed")
	webhook, err := operator.CreateWebhook(t.Context(), client.NewWebhook{URL: n.URL + "/healthz", Events: []client.EventType{client.LinkViral}})
	must(t, err)
	source, err := backup.Open(t.Context(), []string{saveBackup(t, n)})
	must(t, err)
	defer source.Close()
	must(t, errors.Join(
		operator.DeleteUser(t.Context(), "left@example.com"), operator.DeleteTeam(t.Context(), "closed"), operator.DeleteWebhook(t.Context(), webhook.ID),
	))
	merge := func(into *node) (kept []string) {
		restorer := backup.Restorer{Client: into.Admin(), Retry: &client.Retry{Limit: time.Minute}, Merge: true}
		restorer.Loaded = func(_ int, loaded client.RestoredRecords) { kept = append(kept, loaded.Kept...) }
		must(t, restorer.Run(t.Context(), source))
		return kept
	}

	if kept := merge(n); len(kept) != 3 {
		t.Errorf("the restore passed over %q", kept)
	}
	n.SignIn("left@example.com", password).Expect(t, http.StatusUnauthorized)
	call(n, admin, "GET /teams/closed", "").Expect(t, http.StatusNotFound)
	call(n, admin, "GET /webhooks/"+webhook.ID, "").Expect(t, http.StatusNotFound)

	// Here a later user of that address was deleted, as one is to make a cluster empty for a restore.
	other := oneNode(t)
	other.Clock.Advance(time.Minute)
	other.NewUser(client.NewUser{Email: "left@example.com"})
	must(t, other.Admin().DeleteUser(t.Context(), "left@example.com"))
	merge(other)
	other.SignIn("left@example.com", password).Expect(t, http.StatusOK)
}
