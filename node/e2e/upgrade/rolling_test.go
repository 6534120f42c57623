package upgrade_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// dialectRoots start the paths of other services' APIs, and are slugs like any other to the first release.
var dialectRoots = []string{"rest", "yourls-api.php"}

// upgrade is a cluster under load whose nodes change their release.
type upgrade struct {
	*testcluster.Cluster
	t    *testing.T
	load *load

	keys, revokedKeys []string // their tokens
	blocked           []string
	shared            client.Link
}

func TestTheFirstReleaseIsUpgradedUnderLoad(t *testing.T) {
	t.Parallel()
	// Both are built before the load begins.
	testcluster.FirstRelease(t)
	testcluster.Binary(t)
	u := &upgrade{Cluster: testcluster.NewProcesses(t, 3, "--rate-limit=0"), t: t}
	for _, n := range u.Nodes {
		n.FirstRelease = true
	}
	u.Restart()
	first, second, third := u.Nodes[0], u.Nodes[1], u.Nodes[2]
	u.administer(first, "before")
	u.fill(first)
	u.load = startLoad(t, u.keys[0], u.Nodes...)
	u.load.await(40)

	t.Log("two nodes are upgraded, and store only what the first release reads")
	u.restart(first, false)
	u.awaitHoldouts(first, "node2 runs a release of level 1", "node3 runs a release of level 1")
	u.administer(first, "by-new")
	for _, key := range []string{`{"name":"adopted","secret":"1002a612b4"}`, `{"name":"signer","timedSignatures":true}`} {
		first.Do(request{Method: http.MethodPost, Path: "/api/v1/keys", Token: admin, Body: key}).Expect(t, http.StatusConflict, "level")
	}
	first.Do(request{Path: "/yourls-api.php?action=stats&limit=1&signature=" + u.keys[0]}).Expect(t, http.StatusOK, "<link_1>")
	u.restart(second, false)
	u.administer(third, "by-old")

	t.Log("one goes back, and forward again")
	u.restart(first, true)
	u.check()
	u.restart(first, false)

	t.Log("the level waits for a member that is down")
	u.stop(third)
	// A rise takes 2 to 3 s, and that it does not come shows only in time.
	for since := time.Now(); time.Since(since) < 5*time.Second; u.load.await(10) {
		u.awaitHoldouts(first, "node3 does not answer")
	}
	u.start(third, false)
	awaitLevel(t, u.Cluster, 2)
	u.load.await(40)
	u.administer(second, "after")
	status, err := third.Admin().Cluster(t.Context())
	must(t, err)
	for _, member := range status.Nodes {
		if member.Level != 2 || member.Version == "" {
			t.Errorf("the status shows %+v", member)
		}
	}

	t.Log("the first release is refused, as a member and as a joiner")
	u.stop(third)
	third.FirstRelease = true
	if third.Launch(); third.Wait() == nil || !strings.Contains(third.Log(), "has the newer format 2") {
		t.Error("the first release did not refuse a data directory of level 2")
	}
	u.start(third, false)
	u.refuseJoiner()

	u.load.stop()
	u.check()
	awaitClicks(t, second, hotSlug, u.load.clicks.Load())
	awaitClicks(t, second, "retaken", 1)
	t.Log("what the first release kept of deleted links is erased")
	testcluster.Eventually(t, func() error { return traces(inBackup(t, first)) })
	t.Logf("%d rounds of 3 or 4 requests", u.load.rounds.Load())
}

// fill stores links to keep, and all that the first release keeps of those that are gone.
func (u *upgrade) fill(n *node) {
	t, team := u.t, n.Client(u.keys[0])
	n.Create(u.keys[0], client.Create{Slug: hotSlug, Destination: "https://example.com/hot"})
	for _, slug := range dialectRoots {
		n.Create(u.keys[0], client.Create{Slug: slug, Destination: "https://example.com/" + slug})
	}
	u.shared = n.Create(u.keys[0], client.Create{Destination: "https://example.com/shared", Reuse: true})
	edited := n.Create(u.keys[0], client.Create{Destination: "https://example.com/edited/" + secret, Reuse: true})
	_, err := team.Edit(t.Context(), edited.Slug, client.Edit{Destination: client.Some("https://example.com/public")})
	must(t, err)
	for _, create := range []client.Create{{Slug: "deleted"}, {Slug: "retaken"}, {Reuse: true}} {
		create.Destination = "https://example.com/" + secret
		slug := n.Create(u.keys[0], create).Slug
		clickSecretly(t, n, slug)
		must(t, team.Delete(t.Context(), slug))
	}
	again := n.Create(u.keys[0], client.Create{Slug: "retaken", Destination: "https://example.com/again"})
	testcluster.Eventually(t, func() error { return n.Leads(again.Slug, again.Destination) })
	click(n, again.Slug)
	if found := traces(inBackup(t, n)); found == nil {
		t.Fatal("the first release's backup has no trace of the deleted links, so the last step would show nothing")
	}
}

// administer makes two keys and revokes one, and blocks a link's host.
func (u *upgrade) administer(n *node, name string) {
	t := u.t
	key, err := n.Admin().CreateKey(t.Context(), name)
	must(t, err)
	revoked, err := n.Admin().CreateKey(t.Context(), name+"-revoked")
	must(t, err)
	must(t, n.Admin().RevokeKey(t.Context(), revoked.Name))
	n.Create(admin, client.Create{Slug: "blocked-" + name, Destination: "https://" + name + ".example/"})
	_, err = n.Admin().Block(t.Context(), name+".example")
	must(t, err)
	u.keys, u.revokedKeys, u.blocked = append(u.keys, key.Token), append(u.revokedKeys, revoked.Token), append(u.blocked, "blocked-"+name)
}

func (u *upgrade) check() {
	t := u.t
	t.Helper()
	for _, n := range u.Nodes {
		u.load.check(n)
		for _, slug := range append(slices.Clone(u.blocked), "deleted") {
			testcluster.Eventually(t, func() error { return n.Answers(slug, http.StatusGone) })
		}
		for i := range u.keys {
			n.Do(request{Path: "/api/v1/links?limit=1", Token: u.keys[i]}).Expect(t, http.StatusOK)
			n.Do(request{Path: "/api/v1/links?limit=1", Token: u.revokedKeys[i]}).Expect(t, http.StatusUnauthorized)
		}
		for _, slug := range dialectRoots {
			must(t, n.Leads(slug, "https://example.com/"+slug))
		}
		expectSlugClosed(t, n, u.keys[1], "deleted")
		if found := n.Create(u.keys[0], client.Create{Destination: u.shared.Destination, Reuse: true}); found.Slug != u.shared.Slug {
			t.Errorf("find-or-create on %s gave %s, want %s", n.Name, found.Slug, u.shared.Slug)
		}
	}
}

func (u *upgrade) stop(n *node) {
	u.load.aim(slices.DeleteFunc(slices.Clone(u.Nodes), func(other *node) bool { return other == n })...)
	n.Stop()
	u.load.await(10)
}

func (u *upgrade) start(n *node, firstRelease bool) {
	n.FirstRelease = firstRelease
	n.Start()
	u.WaitStable()
	u.load.aim(slices.Clone(u.Nodes)...)
	u.load.await(30)
}

func (u *upgrade) restart(n *node, firstRelease bool) {
	u.stop(n)
	u.start(n, firstRelease)
}

// awaitHoldouts waits until the status, and the refusal of a request that needs level 2, give these reasons.
func (u *upgrade) awaitHoldouts(n *node, want ...string) {
	t := u.t
	t.Helper()
	testcluster.Eventually(t, func() error {
		status, err := n.Admin().Cluster(t.Context())
		must(t, err)
		refused := n.Do(request{Method: http.MethodDelete, Path: client.LinkPath(hotSlug) + "?purge=true", Token: admin})
		if status.Level != 1 || refused.Status != http.StatusConflict {
			t.Fatalf("at level %d a purge got %d %s", status.Level, refused.Status, refused.Body)
		}
		var holdouts []string
		for _, holdout := range status.Holdouts {
			holdouts = append(holdouts, holdout.Name+" "+holdout.Reason)
		}
		unnamed := func(reason string) bool { return !strings.Contains(refused.Body, reason) }
		if slices.Sort(holdouts); !slices.Equal(holdouts, want) || slices.ContainsFunc(want, unnamed) {
			return fmt.Errorf("the holdouts are %q and a purge got %s, want %q", holdouts, refused.Body, want)
		}
		return nil
	})
}

func (u *upgrade) refuseJoiner() {
	t, members := u.t, slices.Clone(u.Nodes)
	joiner := u.NewNode()
	joiner.FirstRelease = true
	joiner.Launch()
	for _, n := range members {
		n.WaitLog(0, `too old for this cluster's level; upgrade it" name=node4`)
	}
	u.load.await(100) // longer than a join of this cluster takes
	status, err := members[0].Admin().Cluster(t.Context())
	if must(t, err); !status.Stable || len(status.Nodes) != len(members) {
		t.Errorf("with a joiner of the first release the cluster is %+v", status)
	}
	if ready, err := joiner.Try(request{Path: "/readyz"}); err == nil && ready.Status == http.StatusOK {
		t.Error("a joiner of the first release is ready")
	}
	joiner.Kill()
	u.Nodes = members
}
