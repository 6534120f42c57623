package shlink_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type visitRow struct{ UserAgent, Referer string }

func visitsOf(t *testing.T, n *node, slug, query string) []visitRow {
	t.Helper()
	var page struct{ Visits struct{ Data []visitRow } }
	call(n, admin, "GET /short-urls/"+slug+"/visits"+query).Expect(t, http.StatusOK).Decode(t, &page)
	return page.Visits.Data
}

func TestAStandInAgentIsCountedAsTheVisitorsOwnWas(t *testing.T) {
	t.Parallel()
	const chrome = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
	agents := []string{
		firefox, "curl/8.5.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) " + chrome + " Safari/537.36 Edg/140.0.0.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) " + chrome + " Safari/537.36 OPR/120.0.0.0",
		"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) " + chrome + " Safari/537.36",
		"Mozilla/5.0 (Linux; Android 10; K) " + chrome + " Mobile Safari/537.36",
		"Mozilla/5.0 (Linux; Android 10; K) " + chrome + " Safari/537.36",
		"Mozilla/5.0 (Linux; Android 14; SM-S918B) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/25.0 Chrome/121.0.0.0 Mobile Safari/537.36",
		"Mozilla/5.0 (Android 14; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Safari/605.1.15",
		"Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/126.0 Mobile/15E148 Safari/604.1",
	}
	testcluster.Slow(t)
	n := oneNode(t)
	for i, agent := range agents {
		n.Create(admin, client.Create{Slug: fmt.Sprint("agent", i), Destination: target})
		n.Do(request{Path: fmt.Sprint("/agent", i), Header: header{"User-Agent": agent}})
	}
	await(t, n, "GET /visits", fmt.Sprintf(`"total":%d`, len(agents)))
	for i := range agents {
		n.Do(request{Path: fmt.Sprint("/agent", i), Header: header{"User-Agent": visitsOf(t, n, fmt.Sprint("agent", i), "")[0].UserAgent}})
	}
	await(t, n, "GET /visits", fmt.Sprintf(`"total":%d`, 2*len(agents)))
	for i, agent := range agents {
		if rows := visitsOf(t, n, fmt.Sprint("agent", i), ""); rows[0] != rows[1] || rows[0].UserAgent == "" {
			t.Errorf("%s and its stand-in read as %q", agent, rows)
		}
	}
}

func TestAllVisitsComeInOneAnswer(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	const count, referrers = 10_500, 3 // more than one read gives
	n := oneNode(t)
	n.Create(admin, client.Create{Slug: "busy", Destination: target})
	testcluster.Parallel(count, 8, func(i int) {
		n.Do(request{Path: "/busy", Header: header{"User-Agent": firefox, "Referer": fmt.Sprintf("https://site%d.example/", i%referrers)}})
	})
	await(t, n, "GET /short-urls/busy", fmt.Sprintf(`"total":%d`, count))
	all, byReferrer := visitsOf(t, n, "busy", ""), map[string]int{}
	for _, row := range all {
		byReferrer[row.Referer]++
	}
	if want := "map[https://site0.example/:3500 https://site1.example/:3500 https://site2.example/:3500]"; fmt.Sprint(byReferrer) != want {
		t.Errorf("the rows have %v", byReferrer)
	}
	if last := visitsOf(t, n, "busy", "?itemsPerPage=5000&page=3"); !slices.Equal(last, all[10_000:]) {
		t.Errorf("the last page of %d rows is not the end of the whole list", len(last))
	}
}
