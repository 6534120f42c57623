package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

func parallelUnlessShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes over 2 s")
	}
	t.Parallel()
}

// useToken sends a token with a request that is refused with 400 once it is let in, and that needs no replica.
func useToken(n *node, token string) answer { return post(n, linksPath, token, "{}") }

// missChange stops one of five nodes, makes a change through a second, and stops two replicas of
// the register. It returns the first node as soon as it is ready again.
func missChange(t *testing.T, c *testcluster.Cluster, register string, change func(through *node)) *node {
	t.Helper()
	var replicas, others []*node
	testcluster.Eventually(t, func() error {
		replicas = slices.DeleteFunc(slices.Clone(c.Nodes), func(n *node) bool { return !n.Server().Store().CaughtUp(register) })
		others = slices.DeleteFunc(slices.Clone(c.Nodes), func(n *node) bool { return slices.Contains(replicas, n) })
		if len(replicas) != 3 {
			return fmt.Errorf("%d replicas are caught up", len(replicas))
		}
		return nil
	})
	// The one replica that comes back is the stale one, so only nodes that are no replicas know.
	returned, witness := replicas[0], others[0]
	returned.Stop()
	change(witness)
	replicas[1].Stop()
	replicas[2].Stop()
	returned.Start()
	return returned
}

// atEachLevel runs a test on a cluster that keeps all keys and all blocked hosts in one register each, and on one that has a register for each.
func atEachLevel(t *testing.T, test func(t *testing.T, hold string, register func(kind *store.Kind, name string) string)) {
	parallelUnlessShort(t)
	t.Run("level 1", func(t *testing.T) {
		t.Parallel()
		shared := map[*store.Kind]*store.Kind{store.Keys: store.KeyRing, store.BlockedHosts: store.Blocklist}
		test(t, "--hold-level=1", func(kind *store.Kind, _ string) string { return shared[kind].Prefix })
	})
	t.Run("level 2", func(t *testing.T) {
		t.Parallel()
		test(t, "--hold-level=2", (*store.Kind).Key)
	})
}

func TestANodeThatWasAwayLearnsFromAnyPeer(t *testing.T) { atEachLevel(t, learnFromAnyPeer) }

func learnFromAnyPeer(t *testing.T, hold string, register func(*store.Kind, string) string) {
	c := testcluster.Start(t, 5, hold)
	revoked, valid := newKey(t, c.Nodes[0], "revoked"), newKey(t, c.Nodes[0], "valid")

	returned := missChange(t, c, register(store.Keys, "revoked"), func(n *node) { must(t, n.Admin().RevokeKey(t.Context(), "revoked")) })
	useToken(returned, revoked).Expect(t, http.StatusUnauthorized, "revoked")
	useToken(returned, valid).Expect(t, http.StatusBadRequest)
	c.Restart()

	returned = missChange(t, c, register(store.BlockedHosts, "spam.example"), func(n *node) {
		_, err := n.Admin().Block(t.Context(), "spam.example")
		must(t, err)
	})
	post(returned, linksPath, valid, "url=spam.example").Expect(t, http.StatusBadRequest, "blocklist")
	c.Restart()

	const changed = "the-second-admin-token"
	for _, n := range c.Nodes {
		n.Flags = slices.Concat(n.Flags, []string{"--admin-token="}) // from its next start
	}
	returned = missChange(t, c, auth.AdminKey, func(n *node) { n.WaitLog(restartWith(n, "--admin-token="+changed), announced) })
	useToken(returned, admin).Expect(t, http.StatusUnauthorized)
	useToken(returned, changed).Expect(t, http.StatusBadRequest)
}

func TestANodeThatCannotKnowRefusesTokensAndKeepsRedirecting(t *testing.T) {
	atEachLevel(t, refuseTokensAndRedirect)
}

func refuseTokensAndRedirect(t *testing.T, hold string, _ func(*store.Kind, string) string) {
	c := testcluster.Start(t, 3, hold)
	away, first, second := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	revoked, valid := newKey(t, away, "revoked"), newKey(t, away, "valid")
	away.Create(admin, client.Create{Slug: "good", Destination: target})
	away.Create(admin, client.Create{Slug: "bad", Destination: "https://spam.example/"})
	away.Flags = slices.Concat(away.Flags, []string{"--admin-token="})
	away.Stop()
	must(t, first.Admin().RevokeKey(t.Context(), "revoked"))
	_, err := first.Admin().Block(t.Context(), "spam.example")
	must(t, err)

	second.Stop()
	testcluster.Within(t, mirror.Lease+time.Second, func() error {
		if got := useToken(first, valid); got.Status != http.StatusServiceUnavailable {
			return fmt.Errorf("a node that is cut off answers %d to a key", got.Status)
		}
		return nil
	})
	useToken(first, revoked).Expect(t, http.StatusUnauthorized, "revoked")
	first.Stop()

	away.Start()
	for _, token := range []string{revoked, valid, admin} {
		useToken(away, token).Expect(t, http.StatusServiceUnavailable, "not_ready")
	}
	must(t, away.Leads("good", target))
	away.Do(request{Path: "/api/v1/cluster", Token: admin}).Expect(t, http.StatusOK, "no_majority")

	away.Stop()
	first.Launch()
	away.Launch()
	var visit answer
	testcluster.Eventually(t, func() error { // not waiting for /readyz
		if visit = away.Visit("bad"); visit.Status == http.StatusServiceUnavailable {
			return fmt.Errorf("not ready: %s", visit.Body)
		}
		return nil
	})
	visit.Expect(t, http.StatusGone)
	away.WaitReady()
	useToken(away, revoked).Expect(t, http.StatusUnauthorized, "revoked")
	useToken(away, valid).Expect(t, http.StatusBadRequest)
}

func TestARevocationThatMostNodesMissedIsNotAcknowledged(t *testing.T) {
	atEachLevel(t, revokeOnOneNode)
}

func revokeOnOneNode(t *testing.T, hold string, register func(*store.Kind, string) string) {
	c := testcluster.Start(t, 3, "--replicas=1", hold)
	token := newKey(t, c.Nodes[0], "ci")
	var holder *node
	for _, n := range c.Nodes {
		if n.Server().Store().CaughtUp(register(store.Keys, "ci")) {
			holder = n
		} else {
			n.Stop()
		}
	}
	holder.Do(request{Method: http.MethodDelete, Path: "/api/v1/keys/ci", Token: admin}).Expect(t, http.StatusServiceUnavailable, "holds on this node")
	useToken(holder, token).Expect(t, http.StatusUnauthorized, "revoked")
}

func TestThePublishedAdminTokenNeverReplacesAPrivateOne(t *testing.T) {
	t.Parallel()
	const published, ignoring = "--admin-token=" + auth.PublishedAdminToken, "must not replace"
	onlyPrivate := func(n *node) {
		t.Helper()
		n.WaitLog(restartWith(n, published), ignoring)
		useToken(n, auth.PublishedAdminToken).Expect(t, http.StatusUnauthorized)
		n.Do(request{Path: "/api/v1/cluster", Token: auth.PublishedAdminToken}).Expect(t, http.StatusUnauthorized)
		useToken(n, admin).Expect(t, http.StatusBadRequest)
	}
	onlyPrivate(oneNode(t))

	local := testcluster.New(t, 1, published, "--cluster-secret="+auth.PublishedClusterSecret).Nodes[0]
	local.Start()
	local.Do(request{Path: "/api/v1/cluster", Token: auth.PublishedAdminToken}).Expect(t, http.StatusOK, "published_admin_token", "published_cluster_secret")
	useToken(local, auth.PublishedAdminToken).Expect(t, http.StatusBadRequest)
	local.WaitLog(0, "code=published_admin_token")
	local.WaitLog(0, "code=published_cluster_secret")
	local.WaitLog(restartWith(local, "--admin-token="+admin), announced)
	onlyPrivate(local)
}
