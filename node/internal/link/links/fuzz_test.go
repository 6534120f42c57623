package links

import (
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

func FuzzCursorShowsNoOtherTeamsLink(f *testing.F) {
	r, reader := newRig(f), user("reader", client.Viewer, "a", "b")
	for _, team := range []string{"a", "b", "hidden"} {
		r.add(admin, team+"-1", team)
		r.add(admin, team+"-2", team)
	}
	for _, query := range []Query{{Limit: 1}, {Limit: 1, Team: "hidden"}, {Limit: 1, Text: "example"}} {
		page, err := r.List(f.Context(), admin, query)
		r.must(err)
		f.Add(page.Next, query.Text != "")
	}
	own, err := r.List(f.Context(), reader, Query{Limit: 1})
	r.must(err)
	f.Add(own.Next, false)
	f.Fuzz(func(t *testing.T, cursor string, search bool) {
		query := Query{Limit: 10, Cursor: cursor}
		if search {
			query.Text = "example"
		}
		page, err := r.List(t.Context(), reader, query)
		if err != nil && !refusal.HasCode(err, code.CursorInvalid) {
			t.Errorf("the cursor %q gives %v", cursor, err)
		}
		for _, l := range page.Links {
			if l.Team == "hidden" {
				t.Errorf("the cursor %q shows %s", cursor, l.Slug)
			}
		}
	})
}
