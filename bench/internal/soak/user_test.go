package soak

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"
)

func TestTheFinalCheckAcceptsOnlyWhatMayBeTrue(t *testing.T) {
	edited := entry{slug: "s", current: "/new", earlier: []string{"/old"}, unsure: []string{"/maybe"}}
	removed := entry{slug: "s", current: deleted, earlier: []string{"/old"}}
	for name, test := range map[string]struct {
		link     entry
		status   int
		location string
		broken   int
	}{
		"the last edit":        {edited, http.StatusFound, "/new", 0},
		"an unanswered edit":   {edited, http.StatusFound, "/maybe", 0},
		"a delete":             {removed, http.StatusGone, "", 0},
		"a lost edit":          {edited, http.StatusFound, "/old", 1},
		"a lost delete":        {removed, http.StatusFound, "/old", 1},
		"a lost link":          {edited, http.StatusNotFound, "", 1},
		"another's link":       {edited, http.StatusFound, "/other", 1},
		"a delete nobody sent": {edited, http.StatusGone, "", 1},
		"still unavailable":    {edited, http.StatusServiceUnavailable, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", test.location)
				w.WriteHeader(test.status)
			}))
			defer server.Close()
			u := &user{world: &world{transport: &http.Transport{}}, ledger: []*entry{&test.link}, random: rand.New(rand.NewPCG(1, 1))}
			u.nodes.Store(&[]*url.URL{{Scheme: "http", Host: server.Listener.Addr().String()}})
			if err := u.checkAll(t.Context(), time.Now()); err != nil || u.broken != test.broken {
				t.Errorf("%d broken (%v), want %d; error %v", u.broken, u.firstBreach, test.broken, err)
			}
		})
	}
}
