package domains_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
)

func withAliases(aliases ...string) client.Edit { return client.Edit{Aliases: client.Some(aliases)} }

func TestForwardedPaths(t *testing.T) {
	t.Parallel()
	n, ctx := oneNode(t), t.Context()
	register(t, n, client.NewDomain{Host: "go"})
	owner, stranger := newKey(t, n, "owner"), n.Client(newKey(t, n, "stranger"))
	n.Create(newKey(t, n, "earlier"), client.Create{Domain: "go", Slug: "jira/early", Destination: other})
	for slug, destination := range map[string]string{
		"jira": "https://jira.example.com/browse/{path}", "find": "https://example.com/?q={path}&a=b", "de/docs/v2": "https://example.com/docs?a=b#top", "bare": "https://example.com",
	} {
		n.Create(owner, client.Create{Domain: "go", Slug: slug, Destination: destination, ForwardPath: true, Aliases: []string{"also/" + slug}})
	}
	n.Create(owner, client.Create{Domain: "go", Slug: "fixed", Destination: target})
	for path, want := range map[string]string{
		"/jira/ABC-123":        "https://jira.example.com/browse/ABC-123",
		"/JIRA/ABC-123":        "https://jira.example.com/browse/ABC-123",
		"/also/jira/ABC-123":   "https://jira.example.com/browse/ABC-123",
		"/jira":                "https://jira.example.com/browse/",
		"/jira/early":          other,
		"/find/a&b=c":          "https://example.com/?q=a%26b%3Dc&a=b",
		"/de/docs/v2/a/b%20c":  "https://example.com/docs/a/b%20c?a=b#top",
		"/bare/@evil.example":  "https://example.com/@evil.example",
		"/bare///evil.example": "https://example.com/evil.example",
	} {
		expectLeads(t, n, "go", path, want)
	}
	for _, path := range []string{"/jira/../admin", "/jira/%2e%2e/admin", "/jira/a%2Fb", "/jira/a%5Cb", "/jira/..;/admin", "/jira/a%0D%0Ab"} {
		visit(n, "go", path).Expect(t, http.StatusBadRequest, string(code.PathInvalid))
	}
	visit(n, "go", "/fixed/more").Expect(t, http.StatusNotFound)
	expectRefusal(t, errorOf(n.Admin().Create(ctx, client.Create{Destination: "https://{path}.example.com", ForwardPath: true})), 400, code.DestinationHost)

	expectRefusal(t, errorOf(stranger.Create(ctx, client.Create{Domain: "go", Slug: "jira/ABC-1", Destination: other})), 409, code.SlugTooSimilar)
	expectRefusal(t, errorOf(stranger.Create(ctx, client.Create{Domain: "go", Destination: other, Aliases: []string{"de/docs/v2/x"}})), 409, code.SlugTooSimilar)
	must(t, errorOf(stranger.Create(ctx, client.Create{Domain: "go", Slug: "fixed/more", Destination: other})))
	forward := client.Edit{ForwardPath: client.Some(true)}
	must(t, errorOf(n.Client(owner).OnDomain("go").Edit(ctx, "fixed", forward)))
	expectRefusal(t, errorOf(stranger.OnDomain("go").Edit(ctx, "fixed/more", forward)), 409, code.SlugTooSimilar)
}

func TestAliases(t *testing.T) {
	t.Parallel()
	n, ctx := oneNode(t), t.Context()
	owner, stranger := n.Client(newKey(t, n, "owner")), n.Client(newKey(t, n, "stranger"))
	create := func(c *client.Client, slug string, aliases ...string) error {
		return errorOf(c.Create(ctx, client.Create{Slug: slug, Destination: target + "/" + slug, Aliases: aliases}))
	}

	t.Run("share the link", func(t *testing.T) {
		must(t, create(owner, "sale", " deal ", "sale", "deal", "de/angebot"))
		edited, err := owner.Edit(ctx, "deal", client.Edit{Destination: client.Some(other)})
		if must(t, err); edited.Slug != "sale" || !slices.Equal(edited.Aliases, []string{"deal", "de/angebot"}) {
			t.Errorf("got %+v", edited)
		}
		for _, path := range []string{"/sale", "/deal", "/de/angebot"} {
			expectLeads(t, n, plain, path, other)
		}
		awaitClicks(t, owner, "sale", 3)
		for _, text := range []string{"angebot", n.URL + "/deal"} {
			if page, err := owner.List(ctx, client.ListQuery{Text: text, Limit: 9}); err != nil || len(page.Links) != 1 {
				t.Errorf("a search for %s finds %v, %v", text, page.Links, err)
			}
		}
		expectRefusal(t, owner.Delete(ctx, "deal"), 409, code.Conflict)
	})

	t.Run("one that is taken changes nothing", func(t *testing.T) {
		must(t, create(stranger, "mine"))
		for _, taken := range []string{"sale", "deal"} {
			if why := expectRefusal(t, create(stranger, "new", "free", taken), 409, code.SlugTaken); why.Field != "aliases" || why.Values.Value != taken {
				t.Errorf("got %+v", why)
			}
			expectRefusal(t, errorOf(stranger.Edit(ctx, "mine", withAliases("free", taken))), 409, code.SlugTaken)
			expectRefusal(t, create(stranger, taken, "free"), 409, code.SlugTaken)
		}
		expectRefusal(t, create(stranger, "new", "Deal"), 409, code.SlugTooSimilar)
		expectRefusal(t, create(stranger, "new", "api"), 400, code.SlugReserved)
		expectRefusal(t, create(stranger, "new", strings.Split("abcdefghijklmnopqrstu", "")...), 400, code.TooManyAliases)
		visit(n, plain, "/free").Expect(t, http.StatusNotFound)
		visit(n, plain, "/new").Expect(t, http.StatusNotFound)
		must(t, create(owner, "free"))
	})

	t.Run("one that is removed stays its owner's", func(t *testing.T) {
		must(t, errorOf(owner.Edit(ctx, "sale", withAliases("de/angebot"))))
		visit(n, plain, "/deal").Expect(t, http.StatusGone)
		expectRefusal(t, create(stranger, "deal"), 409, code.SlugDeleted)
		must(t, owner.Purge(ctx, "deal"))
		awaitClicks(t, owner, "sale", 3)
		must(t, errorOf(owner.Revert(ctx, "sale", 2)))
		expectLeads(t, n, plain, "/deal", other)
	})

	t.Run("rename", func(t *testing.T) {
		must(t, create(owner, "old"))
		renamed, err := owner.Rename(ctx, "old", "young")
		if must(t, err); renamed.Slug != "young" || renamed.ShortURL != n.URL+"/young" || !slices.Equal(renamed.Aliases, []string{"old"}) {
			t.Errorf("got %+v", renamed)
		}
		expectRefusal(t, errorOf(owner.Rename(ctx, "young", "mine")), 409, code.SlugTaken)
		expectRefusal(t, errorOf(owner.Edit(ctx, "young", withAliases())), 400, code.FirstSlugStays)
		must(t, errorOf(owner.Edit(ctx, "young", withAliases("old", "third"))))
		back, err := owner.Rename(ctx, "young", "old")
		if must(t, err); back.Slug != "old" || !slices.Equal(back.Aliases, []string{"third", "young"}) {
			t.Errorf("got %+v", back)
		}
		for _, path := range []string{"/old", "/young", "/third"} {
			expectLeads(t, n, plain, path, target+"/old")
		}
	})

	t.Run("trash and purge", func(t *testing.T) {
		must(t, create(owner, "secret-plan", "kept", "given"))
		must(t, owner.Delete(ctx, "secret-plan"))
		visit(n, plain, "/kept").Expect(t, http.StatusGone)
		expectRefusal(t, create(stranger, "kept"), 409, code.SlugDeleted)
		must(t, create(owner, "given"))
		restored, err := owner.Undelete(ctx, "secret-plan")
		if must(t, err); !slices.Equal(restored.Aliases, []string{"kept"}) {
			t.Errorf("it is back with %q", restored.Aliases)
		}
		expectLeads(t, n, plain, "/kept", target+"/secret-plan")
		must(t, owner.Purge(ctx, "secret-plan"))
		value, err := n.Server().Store().Read(ctx, link.Name{Slug: "kept"}.Key())
		if must(t, err); link.IsAlias(value) || strings.Contains(string(value.Data), "secret") {
			t.Errorf("the alias's register holds %q", value.Data)
		}
		expectRefusal(t, create(stranger, "kept"), 409, code.SlugDeleted)
		expectLeads(t, n, plain, "/given", target+"/given")

		must(t, create(owner, "trashed"))
		must(t, owner.Delete(ctx, "trashed"))
		must(t, create(owner, "heir", "trashed"))
		expectLeads(t, n, plain, "/trashed", target+"/heir")
	})
}

func TestOfRacersForAnAliasOneWins(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	for round := range 10 {
		var winners atomic.Int32
		wanted := fmt.Sprint("prize", round)
		testcluster.Parallel(6, 6, func(i int) {
			create := client.Create{Destination: fmt.Sprint(target, i), Aliases: []string{fmt.Sprint(wanted, "-", i), wanted}}
			if i == 0 {
				create.Slug, create.Aliases = wanted, nil
			}
			if _, err := c.Nodes[i%3].Admin().Create(t.Context(), create); err == nil {
				winners.Add(1)
				for _, n := range c.Nodes {
					testcluster.Eventually(t, func() error { return leads(n, plain, "/"+wanted, create.Destination) })
				}
			} else if expectRefusal(t, err, 409, code.SlugTaken); i > 0 {
				// What the loser reserved is free at once.
				c.Nodes[0].Create(admin, client.Create{Slug: create.Aliases[0], Destination: other})
			}
		})
		if winners.Load() != 1 {
			t.Errorf("%d links got %s", winners.Load(), wanted)
		}
	}
}

func TestACustomSlugIsFoundInAnyCase(t *testing.T) {
	t.Parallel()
	n, ctx := oneNode(t), t.Context()
	owner, stranger := newKey(t, n, "owner"), n.Client(newKey(t, n, "stranger"))
	n.Create(owner, client.Create{Slug: "SummerFest", Destination: target, Aliases: []string{"Übung", "SUMMERfest"}})
	for _, path := range []string{"/summerfest", "/SUMMERFEST", "/Summerfest.", "/%C3%BCbung"} {
		expectLeads(t, n, plain, path, target)
	}
	expectRefusal(t, errorOf(n.Admin().Link(ctx, "summerfest")), 404, code.LinkNotFound)
	for _, slug := range []string{"summerfest", "SUMMERFEST"} {
		expectRefusal(t, errorOf(stranger.Create(ctx, client.Create{Slug: slug, Destination: other})), 409, code.SlugTooSimilar)
	}

	n.Create(owner, client.Create{Slug: "SUMMERFEST", Destination: other})
	visit(n, plain, "/summerfest").Expect(t, http.StatusNotFound)
	expectLeads(t, n, plain, "/SummerFest", target)
	n.Create(owner, client.Create{Slug: "summerfest", Destination: target + "/lower"})
	expectLeads(t, n, plain, "/summerFest", target+"/lower")

	n.Create(owner, client.Create{Slug: "TyPo", Destination: other})
	must(t, n.Client(owner).Delete(ctx, "TyPo"))
	n.Create(owner, client.Create{Slug: "Typo", Destination: target})
	expectLeads(t, n, plain, "/typo", target)
}

func TestLinksOfLevelOneAreFoundInAnyCase(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	n := oneNode(t, "--hold-level=1")
	custom := []string{"SummerFest", "Katalog", "QRCode", "Q3-Report", "FAQ"}
	for _, slug := range custom {
		n.Create(admin, client.Create{Slug: slug, Destination: target + slug})
	}
	hidden := []string{"Menu", "MENU", "xK9pQzr"}
	for _, slug := range hidden {
		n.Create(admin, client.Create{Slug: slug, Destination: other})
	}
	generated, err := n.Admin().Batch(t.Context(), client.Batch{Links: slices.Repeat([]client.BatchLink{{Create: client.Create{Destination: other}}}, 1000)})
	must(t, err)
	for _, result := range generated {
		hidden = append(hidden, result.Link.Slug)
	}
	backup := call(t, n, http.MethodGet, "/api/v1/backup", "", http.StatusOK).Body
	check := func(n *node, state string, found ...string) {
		t.Helper()
		testcluster.Eventually(t, func() error {
			scan, err := n.Server().Store().Read(t.Context(), store.CaseScan.Prefix)
			if err == nil && (!strings.Contains(string(scan.Data), `"done":true`) || !strings.Contains(string(scan.Data), state)) {
				err = fmt.Errorf("the scan is at %s", scan.Data)
			}
			return err
		})
		for _, slug := range found {
			expectLeads(t, n, plain, "/"+strings.ToLower(slug), target+slug)
		}
		for _, slug := range hidden {
			if lower := strings.ToLower(slug); lower != slug {
				visit(n, plain, "/"+lower).Expect(t, http.StatusNotFound)
			}
		}
	}
	restored := oneNode(t)
	n.Stop()
	n.Flags = append(n.Flags, "--hold-level=2")
	n.Start()
	check(n, `"restore":0`, custom...)

	// The other cluster has another key, so it cannot tell Katalog from a generated slug.
	check(restored, `"restore":0`)
	call(t, restored, http.MethodPut, "/api/v1/restore/a", "", http.StatusOK)
	call(t, restored, http.MethodPost, "/api/v1/restore/a/records", backup, http.StatusOK)
	call(t, restored, http.MethodPost, "/api/v1/restore/a/finish", "", http.StatusOK)
	check(restored, `"restore":2`, "SummerFest", "QRCode", "Q3-Report", "FAQ")
}
