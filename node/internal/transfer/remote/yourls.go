package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

const yourlsLinksPerPage = 1000

type yourls struct{ *api }

func (y *yourls) begin(ctx context.Context, note func(string)) ([]client.NewDomain, error) {
	if _, err := y.stats(ctx, "last", 0, 1); err != nil {
		return nil, err
	}
	if !y.isSlugring.Load() {
		note(linkfile.YOURLSCaveat)
		note("the API of YOURLS gives neither the dates of clicks nor what plugins do, so a link that one of them closes comes in open; an SQL dump has both")
	}
	return nil, nil
}

// orders begins with the only one that clicks do not change.
func (*yourls) orders() []string { return []string{"last", "top", "bottom"} }

type yourlsStats struct {
	Links json.RawMessage // link_1, link_2 and so on; with none it is absent, or an empty array
	Stats *struct {
		TotalLinks count `json:"total_links"`
	}
	Message string
}

// stats posts the token, since a web server logs queries.
func (y *yourls) stats(ctx context.Context, filter string, skip, limit int) (answer yourlsStats, err error) {
	err = y.do(ctx, call{path: "/yourls-api.php", form: url.Values{
		"signature": {y.Token}, "format": {"json"}, "action": {"stats"}, "filter": {filter}, "start": {strconv.Itoa(skip)}, "limit": {strconv.Itoa(limit)},
	}}, &answer)
	if err == nil && answer.Stats == nil { // old versions refuse with 200
		err = fmt.Errorf("the answer holds no list of YOURLS's links, and says %.200q; check the address and --source-token", y.hideToken(answer.Message))
	}
	return answer, err
}

func (y *yourls) list(ctx context.Context, order string, skip int) (page, error) {
	answer, err := y.stats(ctx, order, skip, yourlsLinksPerPage)
	if err != nil {
		return page{}, err
	}
	var numbered object
	_ = json.Unmarshal(answer.Links, &numbered) // links that are missing show against the total
	next := page{total: int(answer.Stats.TotalLinks)}
	for _, name := range slices.SortedFunc(maps.Keys(numbered), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		var given struct {
			ShortURL string
			Clicks   count
		}
		members, err := decodeLink(numbered[name], &given)
		if err != nil {
			return page{}, err
		}
		l := listed{members: members, slug: y.keywordOf(given.ShortURL), clicks: uint64(given.Clicks)}
		members.set("keyword", l.slug)
		next.links = append(next.links, l)
	}
	return next, nil
}

// keywordOf takes the last segment, since YOURLS may be installed under a path. Only a slugring has slashes in its slugs.
func (y *yourls) keywordOf(shortURL string) string {
	keyword := shortURL[strings.LastIndexByte(shortURL, '/')+1:]
	if y.isSlugring.Load() {
		_, address, _ := strings.Cut(shortURL, "://")
		_, keyword, _ = strings.Cut(address, "/")
	}
	if decoded, err := url.PathUnescape(keyword); err == nil {
		return decoded
	}
	return keyword
}
