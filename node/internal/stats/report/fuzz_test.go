package report

import (
	"slices"
	"testing"

	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// FuzzRankingCursor uses the cursor of a link that the ranking may lack, as when another node made it.
func FuzzRankingCursor(f *testing.F) {
	f.Add("b", uint64(5))
	f.Add("r5.Yg", uint64(1<<63))
	r := ranking{order: []clicks.Ranked{{Slug: "z", Count: 9}, {Slug: "b", Count: 5}, {Slug: "go.test:é", Count: 5}, {Slug: "a", Count: 1}}}
	f.Fuzz(func(t *testing.T, text string, count uint64) {
		if rest, err := r.after(text); err == nil && !slices.Equal(rest, r.order[len(r.order)-len(rest):]) {
			t.Fatalf("the cursor %q gave %v", text, rest)
		}
		want := slices.DeleteFunc(slices.Clone(r.order), func(other clicks.Ranked) bool {
			return other.Count > count || other.Count == count && other.Slug <= text
		})
		if rest, err := r.after(cursorAfter(clicks.Ranked{Slug: text, Count: count})); err != nil || !slices.Equal(rest, want) {
			t.Fatalf("got %v, %v; want %v", rest, err, want)
		}
	})
}
