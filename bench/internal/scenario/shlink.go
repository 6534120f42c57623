package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// shlinkPages times the list of Shlink's API, whose every page says how many links there are.
func shlinkPages(ctx context.Context, r *Runner) error {
	count := cmp.Or(r.Links, 1_000_000)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(3), Links: count, CPUs: r.layout(true).Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	cluster.Rest(ctx)

	const size = 10
	page := func(query string) func() error {
		return func() error {
			listed, total, err := listShortURLs(ctx, cluster.System, query)
			if err == nil && (listed != min(size, count) || total != count) {
				err = fmt.Errorf("the page has %d links of %d, and there are %d", listed, total, count)
			}
			return err
		}
	}
	return errors.Join(
		r.timeCalls("first page", count, 9, report.AtMost(300), page("page=1&orderBy=dateCreated-DESC")),
		r.timeCalls("first page by destination", count, 3, nil, page("page=1&orderBy=longUrl-ASC")),
		r.timeCalls("first page of a search", count, 3, nil, page("searchTerm=example")),
		r.timeCalls("middle page", count, 3, nil, page(fmt.Sprint("page=", max(1, count/size/2)))),
	)
}

func listShortURLs(ctx context.Context, system *servers.System, query string) (listed, total int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, system.URLs()[0].String()+"/rest/v3/short-urls?"+query, nil)
	if err != nil {
		return 0, 0, err
	}
	request.Header.Set("X-Api-Key", system.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	var answer struct {
		Detail    string
		ShortURLs struct {
			Data       []json.RawMessage
			Pagination struct{ TotalItems int }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		return 0, 0, errors.Join(err, fmt.Errorf("the list was answered %d %s", response.StatusCode, answer.Detail))
	}
	return len(answer.ShortURLs.Data), answer.ShortURLs.Pagination.TotalItems, nil
}
