package links

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/refusal"
)

// The merged lists and the tags are checked against a filter over all links.
func TestListsAndTagsHoldExactlyWhatTheCallerMayRead(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	r, ctx, random := newRig(t), t.Context(), rand.New(rand.NewPCG(seed, 0))
	teams, tags := []string{"", "a", "ab", "b", "c", "d"}, []string{"print", "print ad", "Sale", "spring", "ärger"}
	key := auth.Caller{Principal: auth.KeyPrincipal("plain")}
	makers := []auth.Caller{admin, key, user("one", client.Editor, "a"), user("many", client.Editor, teams[1:5]...)}
	all := fillAtRandom(r, random, makers, teams, tags)

	for _, caller := range append(makers, user("viewer", client.Viewer, "ab", "d"), user("new", client.Viewer)) {
		for _, team := range append([]string{"", NoTeam}, caller.Teams()...) {
			readable := func(deleted bool, tags []string, text string) (slugs []string) {
				for _, l := range all {
					inTeam := team == "" || l.Team == strings.TrimPrefix(team, NoTeam)
					tagged := !slices.ContainsFunc(tags, func(tag string) bool { return !l.HasTag(tag) })
					if l.ReadableBy(caller) && l.Deleted == deleted && inTeam && tagged && strings.Contains(l.Slug, text) {
						slugs = append(slugs, l.Slug)
					}
				}
				return slugs
			}
			for _, query := range []Query{{}, {Deleted: true}, {Tags: []string{"SALE"}}, {Tags: tags[:2]}, {Text: "link-01"}, {Deleted: true, Tags: tags[3:4]}} {
				want, got := readable(query.Deleted, query.Tags, query.Text), []string{}
				for query.Team, query.Limit = team, 1+random.IntN(40); ; {
					page, err := r.List(ctx, caller, query)
					r.must(err)
					for _, l := range page.Links {
						got = append(got, l.Slug)
					}
					if query.Cursor = page.Next; page.Next == "" {
						break
					}
				}
				if query.Deleted { // the trash is in the order of the deletes
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%s with %+v lists\n%v, want\n%v", caller.Principal, query, got, want)
				}
			}
			for _, query := range []TagQuery{{}, {Prefix: "PRI"}, {Prefix: "s", NoCounts: true}, {NoCounts: true}} {
				want := map[string]int{}
				for _, tag := range tags {
					if count := len(readable(false, []string{tag}, "")); count > 0 && strings.HasPrefix(strings.ToLower(tag), strings.ToLower(query.Prefix)) {
						if want[strings.ToLower(tag)] = count; query.NoCounts {
							want[strings.ToLower(tag)] = 0
						}
					}
				}
				query.Team, query.Limit = team, 1+random.IntN(4)
				if got := allTags(r, caller, query); !maps.Equal(got, want) {
					t.Fatalf("%s with %+v has the tags %v, want %v", caller.Principal, query, got, want)
				}
			}
		}
	}
}

// fillAtRandom makes links, moves some and deletes some. It returns them in the order of a list.
func fillAtRandom(r rig, random *rand.Rand, makers []auth.Caller, teams, tags []string) []link.Link {
	all, start := make([]link.Link, 200), time.Now().Add(-time.Hour)
	var steps []func() error
	for i := range all {
		maker := makers[random.IntN(len(makers))]
		own := append([]string{""}, maker.Teams()...)
		draft := draftOf(fmt.Sprintf("link-%03d", i), own[random.IntN(len(own))])
		draft.CreatedAt = start.Add(-time.Duration(i/3) * time.Second) // ties are in the order of the slugs
		for _, tag := range tags {
			if random.IntN(3) == 0 {
				draft.Tags = append(draft.Tags, tag)
			}
		}
		moveTo, moves, deletes := teams[random.IntN(len(teams))], random.IntN(2) == 0, random.IntN(5) == 0
		steps = append(steps, func() error {
			created, err := r.Create(r.t.Context(), maker, draft)
			if all[i] = created.Link; err == nil && moves {
				all[i], err = r.Edit(r.t.Context(), admin, all[i], func(o *link.Options) { o.Team = moveTo }, "", AnyVersion)
			}
			if err == nil && deletes {
				all[i], err = r.trash(r.t.Context(), admin, all[i], AnyVersion)
			}
			return err
		})
	}
	r.must(purge.Each(r.t.Context(), steps, func(_ context.Context, step func() error) error { return step() }))
	return all
}

func allTags(r rig, caller auth.Caller, query TagQuery) map[string]int {
	counts, last := map[string]int{}, ""
	for {
		page, err := r.Tags(r.t.Context(), caller, query)
		r.must(err)
		for _, tag := range page.Tags {
			key := strings.ToLower(tag.Tag)
			if key <= last || len(page.Tags) > query.Limit {
				r.t.Fatalf("%q comes after %q, in a page of %d", key, last, len(page.Tags))
			}
			counts[key], last = tag.Links, key
		}
		if query.Cursor = page.Next; page.Next == "" {
			return counts
		}
	}
}

func TestWhoMayMoveALink(t *testing.T) {
	r := newRig(t)
	for i, test := range []struct {
		caller auth.Caller
		to     string
		want   code.Code
	}{
		{user("both", client.Editor, "red", "blue"), " Blue ", ""},
		{user("editor", client.Editor, "red"), "", ""},
		{user("editor", client.Editor, "red"), "blue", code.RoleNeeded},
		{auth.UserCaller("mixed@corp.test", false, map[string]auth.Role{"red": client.Editor, "blue": client.Viewer}), "blue", code.RoleNeeded},
		{auth.UserCaller("mixed@corp.test", false, map[string]auth.Role{"red": client.Viewer, "blue": client.Editor}), "blue", code.RoleNeeded},
		{user("maker", client.Manager, "blue"), "blue", code.NotOwner}, // has left red
	} {
		made := r.add(user("maker", client.Editor, "red"), fmt.Sprint("link", i), "red")
		moved, err := r.Edit(t.Context(), test.caller, made.Link, func(o *link.Options) { o.Team = test.to }, "", AnyVersion)
		switch {
		case test.want != "" && !refusal.HasCode(err, test.want), test.want == "" && err != nil:
			t.Errorf("case %d: got %v, want %q", i, err, test.want)
		case err == nil && (moved.Team != storedTeam(test.to) || !moved.OwnedBy(test.caller) || moved.ReadableBy(user("maker", client.Editor, "red"))):
			t.Errorf("case %d: the link is now %+v", i, moved)
		}
	}
}

func TestAChangeThatRacesAMoveIsJudgedByTheNewTeam(t *testing.T) {
	r, editor := newRig(t), user("editor", client.Editor, "red")
	seen := r.add(editor, "sale", "red").Link
	_, err := r.Edit(t.Context(), admin, seen, func(o *link.Options) { o.Team = "blue" }, "", AnyVersion)
	r.must(err)
	if err := r.Delete(t.Context(), editor, seen, AnyVersion); !refusal.HasCode(err, code.NotOwner) {
		t.Errorf("the delete gave %v", err)
	}
	for team, want := range map[string]bool{"red": false, "blue": true, "bl": false} {
		if got, err := r.TeamHasLinks(t.Context(), team); got != want || err != nil {
			t.Errorf("%s has links: %t, %v", team, got, err)
		}
	}
}
