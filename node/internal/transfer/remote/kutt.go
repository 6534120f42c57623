package remote

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

// kuttLinksPerPage is the most that Kutt gives.
const kuttLinksPerPage = 50

type kutt struct {
	*api
	visits *atomic.Uint64
	path   string // of the list
}

type kuttPage struct {
	Total count
	Data  *[]json.RawMessage
}

func (k *kutt) begin(ctx context.Context, note func(string)) (domains []client.NewDomain, _ error) {
	k.path = "/api/v2/links"
	if _, err := k.page(ctx, k.path, 0, 1); err != nil {
		return nil, err
	}
	// Version 2 lists everyone's links to an admin who asks for all. Version 3 has a route for that.
	if _, err := k.page(ctx, k.path+"/admin", 0, 1); err == nil {
		k.path += "/admin"
	} else if !refused(err) {
		return nil, err
	} else if !k.isSlugring.Load() {
		note("unless the token is an admin's, Kutt lists only the links of its own user")
	}
	var user struct {
		Domains []struct{ Address, Homepage string }
	}
	if err := k.get(ctx, "/api/v2/users", nil, &user); err != nil && !refused(err) {
		return nil, err
	}
	for _, domain := range user.Domains {
		domains = append(domains, client.NewDomain{Host: domain.Address, RootURL: domain.Homepage, NotFoundURL: domain.Homepage})
	}
	return domains, nil
}

// orders has Kutt's only one twice, for the links that a deletion moved past the first listing.
func (*kutt) orders() []string { return []string{"", ""} }

func (k *kutt) page(ctx context.Context, path string, skip, limit int) (answer kuttPage, err error) {
	err = k.get(ctx, path, url.Values{"all": {"true"}, "skip": {strconv.Itoa(skip)}, "limit": {strconv.Itoa(limit)}}, &answer)
	if err == nil && answer.Data == nil {
		err = &failure{status: http.StatusOK, text: "the answer holds no list of Kutt's links; check the address, and --from"}
	}
	return answer, err
}

func (k *kutt) list(ctx context.Context, _ string, skip int) (page, error) {
	answer, err := k.page(ctx, k.path, skip, kuttLinksPerPage)
	if err != nil {
		return page{}, err
	}
	next := page{total: int(answer.Total)}
	for _, text := range *answer.Data {
		l, err := k.link(text)
		if err != nil {
			return page{}, err
		}
		next.links = append(next.links, l)
	}
	return next, nil
}

func (k *kutt) link(text json.RawMessage) (l listed, err error) {
	var given struct {
		ID, Address, Domain string
		DomainID            json.RawMessage `json:"domain_id"`
		VisitCount          count           `json:"visit_count"`
		CreatedAt           string          `json:"created_at"`
	}
	if l.members, err = decodeLink(text, &given); err != nil {
		return l, err
	}
	l.slug, l.clicks = given.Address, uint64(given.VisitCount)
	// The admin's list names the main domain too, and gives the short link as an object.
	if string(given.DomainID) != "null" && !strings.EqualFold(given.Domain, k.base.Host) {
		l.host = given.Domain
	}
	var admins struct{ URL string }
	if json.Unmarshal(l.members["link"], &admins) == nil {
		l.members.set("link", admins.URL)
	}
	delete(l.members, "domain_id")
	l.members.set("visit_count", strconv.FormatUint(l.clicks, 10))
	if l.clicks > 0 && given.ID != "" {
		created, _ := input.Time(given.CreatedAt) // linkfile reports a bad one
		l.past = &linkfile.Past{Visits: l.clicks, Read: func(ctx context.Context) (*visitlog.Log, error) { return k.readVisits(ctx, given.ID, created) }}
	}
	return l, nil
}

// readVisits dates the clicks of the last day by the hour, and those of the last month by the
// day. Kutt counts these back from the moment of asking, and has no finer figure than a month for older ones.
func (k *kutt) readVisits(ctx context.Context, id string, created time.Time) (*visitlog.Log, error) {
	var stats struct {
		LastDay, LastMonth struct{ Views []count } // oldest first
		UpdatedAt          string
	}
	if err := k.get(ctx, "/api/v2/links/"+url.PathEscape(id)+"/stats", nil, &stats); err != nil {
		return nil, err
	}
	now, err := input.Time(stats.UpdatedAt)
	if err != nil {
		now = time.Now()
	}
	log := &visitlog.Log{}
	add := func(views []count, step time.Duration, end time.Time) {
		for i, clicks := range views {
			at := end.Add(-time.Duration(len(views)-i)*step + step/2)
			if at.Before(created) {
				at = created
			}
			log.Add(at, client.VisitTraits{}, uint64(clicks))
			k.visits.Add(uint64(clicks))
		}
	}
	const day = 24 * time.Hour
	days, hours := stats.LastMonth.Views, stats.LastDay.Views
	// The hours stand in for the last day only if they are the same clicks.
	if len(days) > 0 && sum(hours) == days[len(days)-1] {
		add(hours, time.Hour, now)
		add(days[:len(days)-1], day, now.Add(-day))
	} else {
		add(days, day, now)
	}
	return log, nil
}

func sum(counts []count) (total count) {
	for _, c := range counts {
		total += c
	}
	return total
}
