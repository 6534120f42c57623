package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const idempotencyKey = "0b8f6c1e-52d7-4a39-9c41-7e5a2f6d8b03"

func postOnce(n *node, token, key, body string) answer {
	return n.Do(request{Method: http.MethodPost, Path: linksPath, Token: token, Body: body, Header: map[string]string{"Idempotency-Key": key}})
}

func TestRacingRepeatsOfACreateMakeOneLink(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	for made, body := range []string{"url=" + target, "slug=menu&url=" + target} {
		key := fmt.Sprint(idempotencyKey, made)
		repeats := make([]client.Link, 6)
		testcluster.Parallel(len(repeats), len(repeats), func(i int) {
			got := postOnce(c.Nodes[i%3], "", key, body)
			// Rivals for one register may run out of time, and the key is what makes another try safe.
			for tries := 1; got.Status == http.StatusServiceUnavailable && tries < 5; tries++ {
				got = postOnce(c.Nodes[i%3], "", key, body)
			}
			repeats[i] = linkIn(t, got)
		})
		first := repeats[0]
		if slices.ContainsFunc(repeats, func(l client.Link) bool { return l.Slug != first.Slug || l.ManageToken != first.ManageToken }) {
			t.Fatalf("the repeats differ: %+v", repeats)
		}
		page, err := c.Nodes[0].Admin().List(t.Context(), client.ListQuery{Limit: 10})
		if must(t, err); len(page.Links) != made+1 {
			t.Errorf("%d creates made %d links", made+1, len(page.Links))
		}

		patch(c.Nodes[1], first.Slug, first.ManageToken, `{"title":"edited"}`).Expect(t, http.StatusOK)
		postOnce(c.Nodes[2], "", key, body).Expect(t, http.StatusOK, first.Slug, first.ManageToken, "edited")
	}
}

func TestAnIdempotencyKeyGivesAwayNoOtherLink(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	key := newKey(t, n, "team")
	const body = "url=" + target
	first := linkIn(t, postOnce(n, "", idempotencyKey, body).Expect(t, http.StatusCreated))
	for _, other := range []answer{
		postOnce(n, "", idempotencyKey+"0", body), postOnce(n, "", idempotencyKey+"1", body+"&slug=menu"), postOnce(n, key, idempotencyKey, body),
	} {
		if link := linkIn(t, other.Expect(t, http.StatusCreated)); link.Slug == first.Slug || link.ManageToken == first.ManageToken {
			t.Errorf("another request got %+v", link)
		}
	}
	expectCode(t, postOnce(n, "", idempotencyKey, body+"&title=other"), http.StatusUnprocessableEntity, code.IdempotencyKeyReused)
	postOnce(n, "", idempotencyKey+"2", "url=lunch").Expect(t, http.StatusBadRequest) // which leaves the key unused
	expectCode(t, postOnce(n, "", idempotencyKey+"2", body+"&slug=menu"), http.StatusConflict, code.SlugTaken)
	postOnce(n, "", "order-7", body).Expect(t, http.StatusBadRequest, "22 or more")
	postOnce(n, key, strings.Repeat("k", 256), body).Expect(t, http.StatusBadRequest, "255")

	for _, body := range []string{body, body + "&slug=sale"} {
		link := linkIn(t, postOnce(n, key, "order-"+body, body).Expect(t, http.StatusCreated))
		must(t, n.Client(key).Delete(t.Context(), link.Slug))
		expectCode(t, postOnce(n, key, "order-"+body, body), http.StatusGone, code.LinkDeleted)
	}
}
