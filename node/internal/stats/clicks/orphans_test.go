package clicks

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

func TestOnlyClicksWithNoLinkAreOrphans(t *testing.T) {
	ctx := t.Context()
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), Partitions: 4, Level: kv.MaxLevel})
	r := &rig{tb: t}
	r.must(err)
	defer store.Close()
	put := func(slug string, data []byte) {
		_, err := store.Update(ctx, link.Name{Slug: slug}.Key(), func(kv.Value) ([]byte, error) { return data, nil })
		r.must(err)
	}
	// In each four, the first is live, the second in the trash, the third purged, and the fourth has no link.
	var orphans []uint64
	for i := range 40 {
		l := link.Link{ID: linkID(i), Options: link.Options{RedirectStatus: link.DefaultStatus}}
		if records := []link.Link{l, l.InTrash(epoch), l.PurgedTombstone()}; i%4 < len(records) {
			put(fmt.Sprint(i), records[i%4].Encode())
		}
		if i%4 >= 2 {
			orphans = append(orphans, l.ID)
		}
		if Import(ctx, store, []Imported{{l.ID, 7}}) != nil {
			t.Fatal("the import failed")
		}
	}
	put("alias", link.Alias{Slug: "0"}.Encode())
	var found []uint64
	note := func(some []uint64) error { found = append(found, some...); return nil }

	put("unreadable", []byte("\x01\x00"))
	if err := findOrphans(ctx, store, 3, note); !errors.Is(err, link.ErrCorrupt) || found != nil {
		t.Errorf("beside a link whose ID is unknown: %v, %v", found, err)
	}
	put("unreadable", new(link.Link{ID: 1}).Encode())
	r.must(findOrphans(ctx, store, 3, note))
	if slices.Sort(orphans); !slices.Equal(found, orphans) {
		t.Errorf("found %v, want %v", found, orphans)
	}
}
