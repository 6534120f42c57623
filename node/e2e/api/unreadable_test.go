package api_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

const garbage = "\x01\x00\x00cut off"

func overwrite(t *testing.T, n *node, key string) {
	t.Helper()
	_, err := n.Server().Store().Update(t.Context(), key, func(kv.Value) ([]byte, error) { return []byte(garbage), nil })
	must(t, err)
}

func TestAnUnreadableLinkIsNamedAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	key := newKey(t, n, "team")
	n.Create(key, client.Create{Slug: "broken", Destination: target})
	must(t, c.Each(leadsTo("broken", target)))
	overwrite(t, n, link.Name{Slug: "broken"}.Key())

	soon(t, c, answers("broken", http.StatusInternalServerError))
	expectCode(t, n.Visit("broken"), http.StatusInternalServerError, code.LinkUnreadable)
	n.WaitLog(0, "slug=broken")
	n.Do(request{Path: linksPath, Token: admin}).Expect(t, http.StatusOK)
	expectCode(t, patch(n, "broken", admin, `{"title":"a"}`), http.StatusInternalServerError, code.LinkUnreadable)
	expectCode(t, n.Do(request{Method: http.MethodDelete, Path: client.LinkPath("broken"), Token: key}), http.StatusInternalServerError, code.LinkUnreadable)

	must(t, n.Admin().Delete(t.Context(), "broken"))
	soon(t, c, answers("broken", http.StatusGone))
	expectCode(t, post(n, linksPath, "", "url=example.org&slug=broken"), http.StatusConflict, code.SlugDeleted)
	n.Create(admin, client.Create{Slug: "broken", Destination: target})
	soon(t, c, leadsTo("broken", target))
}

func TestAnUnreadableLinkIsBackedUpAndRestoredAsItIs(t *testing.T) {
	t.Parallel()
	old, fresh := oneNode(t), oneNode(t)
	sound := linkIn(t, postOnce(old, "", idempotencyKey, "url="+target))
	overwrite(t, old, link.Name{Slug: "broken"}.Key())

	stream, err := old.Admin().Backup(t.Context())
	must(t, err)
	defer stream.Close()
	file := filepath.Join(t.TempDir(), "links.backup")
	contents, err := backup.Save(file, stream)
	if must(t, err); contents.Links != 1 || contents.Unreadable != 1 || !slices.Equal(contents.UnreadableSlugs, []string{"broken"}) {
		t.Errorf("the backup holds %+v", contents)
	}

	source, err := backup.Open(t.Context(), []string{file})
	must(t, err)
	defer source.Close()
	restorer := backup.Restorer{Client: fresh.Admin(), Retry: &client.Retry{}, Loaded: func(int, client.RestoredRecords) {}}
	must(t, restorer.Run(t.Context(), source))
	must(t, fresh.Leads(sound.Slug, target))
	postOnce(fresh, "", idempotencyKey, "url="+target).Expect(t, http.StatusOK, sound.Slug, sound.ManageToken)
	if value, err := fresh.Server().Store().Read(t.Context(), link.Name{Slug: "broken"}.Key()); string(value.Data) != garbage {
		t.Errorf("the record came back as %q, %v", value.Data, err)
	}
}

func TestFindOrCreateOutlivesAnUnreadableLink(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	first := n.Create("", client.Create{Destination: target, Reuse: true})
	overwrite(t, n, link.Name{Slug: first.Slug}.Key())
	must(t, n.Leads(n.Create("", client.Create{Destination: target, Reuse: true}).Slug, target))
}
