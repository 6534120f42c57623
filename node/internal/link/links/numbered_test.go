package links

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
)

func slugsOf(links []link.Link) (slugs []string) {
	for _, l := range links {
		slugs = append(slugs, l.Slug)
	}
	return slugs
}

// fillPastTheTrial makes more links than a list reads from the index before it changes to a pass. The newest is first.
func fillPastTheTrial(r rig, random *rand.Rand, makers []auth.Caller, start time.Time) []link.Link {
	all, indexes := make([]link.Link, 6*minTrial), random.Perm(6*minTrial)
	drafts, by := make([]Draft, len(all)), make([]auth.Caller, len(all))
	for i := range all {
		by[i] = makers[random.IntN(len(makers))]
		teams := append([]string{""}, by[i].Teams()...)
		drafts[i] = draftOf(fmt.Sprintf("link-%04d", indexes[i]), teams[random.IntN(len(teams))])
		drafts[i].CreatedAt, drafts[i].Destination = start.Add(-time.Duration(i)*time.Second), fmt.Sprint("https://example.com/", random.IntN(500))
		drafts[i].Title = []string{"", "apple", "Apple pie", "Banana", "cherry"}[random.IntN(5)]
		if random.IntN(40) == 0 {
			drafts[i].Title = "Crème"
		}
		if random.IntN(4) == 0 {
			drafts[i].ExpiresAt = time.Now().Add(time.Duration(1+random.IntN(2)*100) * time.Hour)
		}
		if random.IntN(10) == 0 {
			drafts[i].MaxVisits = 5
		}
		for _, tag := range []string{"red", "green", "blue"} {
			if random.IntN(3) == 0 {
				drafts[i].Tags = append(drafts[i].Tags, tag)
			}
		}
	}
	r.must(purge.Each(r.t.Context(), indexes, func(ctx context.Context, i int) error {
		created, err := r.Create(ctx, by[i], drafts[i])
		if all[i] = created.Link; err == nil && i%9 == 0 {
			all[i], err = r.trash(ctx, admin, all[i], AnyVersion)
		}
		return err
	}))
	return all
}

func TestSearchesAndNumberedPagesAreThoseOfAPlainSort(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	seed := rand.Uint64()
	t.Log("seed", seed)
	r, random, start := newRig(t), rand.New(rand.NewPCG(seed, 0)), time.Now().Add(-time.Hour).Truncate(time.Second)
	makers := []auth.Caller{admin, {Principal: auth.KeyPrincipal("plain")}, user("many", client.Editor, "a", "b")}
	all := fillPastTheTrial(r, random, makers, start)
	has, later := slices.Contains[[]string], time.Now().Add(50*time.Hour)
	from, to := start.Add(-1400*time.Second), start.Add(-1000*time.Second)
	cases := []struct {
		query Query
		fits  func(l link.Link) bool
	}{
		{Query{}, func(link.Link) bool { return true }},
		{Query{Text: "CREM link"}, func(l link.Link) bool { return l.Title == "Crème" }},
		{Query{Text: "creme", Deleted: true}, func(l link.Link) bool { return l.Title == "Crème" }},
		{Query{Text: "absent"}, func(link.Link) bool { return false }},
		{Query{Text: "creme", Team: NoTeam}, func(l link.Link) bool { return l.Title == "Crème" && l.Team == "" }},
		{Query{Tags: []string{"RED", "blue"}}, func(l link.Link) bool { return has(l.Tags, "red") && has(l.Tags, "blue") }},
		{Query{AnyTags: []string{"red", "blue"}}, func(l link.Link) bool { return has(l.Tags, "red") || has(l.Tags, "blue") }},
		{Query{WithoutTags: []string{"red", "blue"}}, func(l link.Link) bool { return !has(l.Tags, "red") && !has(l.Tags, "blue") }},
		{Query{WithoutAllTags: []string{"red", "blue"}}, func(l link.Link) bool { return !has(l.Tags, "red") || !has(l.Tags, "blue") }},
		{Query{CreatedFrom: from, CreatedTo: to}, func(l link.Link) bool { return !l.CreatedAt.Before(from) && !l.CreatedAt.After(to) }},
		{Query{UnexpiredAt: later}, func(l link.Link) bool { return !l.Expired(later) }},
		{Query{Limited: true}, func(l link.Link) bool { return l.MaxVisits > 0 }},
		{Query{ExceptIDs: []uint64{all[1].ID}}, func(l link.Link) bool { return l.ID != all[1].ID }},
	}
	for _, caller := range append(makers, user("viewer", client.Viewer, "b")) {
		for _, c := range cases {
			query, want := c.query, slices.DeleteFunc(slices.Clone(all), func(l link.Link) bool {
				return !l.ReadableBy(caller) || l.Deleted != c.query.Deleted || !c.fits(l)
			})
			for order := range allOrders {
				sortPlainly(want, order)
				skip := random.IntN(len(want) + 5)
				query.Limit = 1 + random.IntN(30)
				page, total, err := r.Numbered(t.Context(), caller, query, order, skip)
				if wanted := slugsOf(Cut(want, skip, query.Limit)); err != nil || total != len(want) || !slices.Equal(slugsOf(page), wanted) {
					t.Fatalf("%s with %+v in %+v after %d: %v of %d, %v; want %v of %d", caller.Principal, query, order, skip, slugsOf(page), total, err, wanted, len(want))
				}
			}
			sortPlainly(want, link.Order{})
			for query.Limit = 1 + len(want)/4; ; {
				page, err := r.List(t.Context(), caller, query)
				r.must(err)
				if got := slugsOf(page.Links); !slices.Equal(got, slugsOf(Cut(want, 0, len(got)))) || query.Text != "" && len(got) != min(query.Limit, len(want)) {
					t.Fatalf("%s with %+v lists %v; want the first of %v", caller.Principal, query, got, slugsOf(want))
				}
				if want, query.Cursor = want[len(page.Links):], page.Next; page.Next == "" {
					break
				}
			}
			if len(want) > 0 {
				t.Fatalf("%s with %+v does not list %v", caller.Principal, c.query, slugsOf(want))
			}
		}
	}
}

func allOrders(yield func(link.Order) bool) {
	for by := link.ByCreation; by <= link.ByTitle; by++ {
		if !yield(link.Order{By: by}) || !yield(link.Order{By: by, Ascending: true}) {
			return
		}
	}
}

func sortPlainly(links []link.Link, order link.Order) {
	slices.SortFunc(links, func(a, b link.Link) int {
		rising := []int{
			link.ByCreation: a.CreatedAt.Compare(b.CreatedAt), link.BySlug: cmp.Compare(a.Slug, b.Slug),
			link.ByDestination: cmp.Compare(a.Destination, b.Destination), link.ByTitle: cmp.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)),
		}[order.By]
		if a.Deleted && order.By == link.ByCreation {
			rising = a.DeletedAt.Compare(b.DeletedAt)
		}
		if !order.Ascending {
			rising = -rising
		}
		return cmp.Or(rising, cmp.Compare(a.Slug, b.Slug))
	})
}

func TestADeepPageTakesFewPasses(t *testing.T) {
	const count, limit = 60_000, 20
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	keys, records, start := make([][]byte, count), make([][]byte, count), time.Now()
	for i, place := range random.Perm(count) {
		l := link.Link{Name: link.Name{Slug: fmt.Sprint(i)}, CreatedAt: start.Add(-time.Duration(i) * time.Second)}
		keys[place], records[place] = []byte(l.Key()), l.Encode()
	}
	for _, skip := range []int{link.MaxKept - limit, link.MaxKept - limit + 1, random.IntN(count - limit), count - 1, count} {
		passes := 0
		rows, total, err := seek(link.Pass{Scopes: []link.Scope{{}}}, skip, limit, func(pass link.Pass) (*link.Result, error) {
			passes++
			question, result := pass.Question()
			reducer, err := link.Schema{}.Reducer(question)
			if err != nil {
				return nil, err
			}
			for i := range keys {
				reducer.Add(keys[i], records[i])
			}
			return result, result.Merge(reducer.Result())
		})
		if err != nil || total != count || len(rows) != min(limit, count-skip) || passes > 6 {
			t.Fatalf("after %d: %d rows of %d in %d passes, %v", skip, len(rows), total, passes, err)
		}
		for i, row := range rows {
			if row.Name().Slug != fmt.Sprint(skip+i) {
				t.Fatalf("row %d is %s", skip+i, row.Name().Slug)
			}
		}
	}
}
