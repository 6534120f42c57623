package purge

import (
	"slices"
	"testing"

	"github.com/slugring/slugring/node/internal/link"
)

// A job must name the same links on whichever node reads it.
func FuzzJob(f *testing.F) {
	options := link.Options{Destination: "https://example.com/"}
	f.Add(encodeJob([]link.Link{
		{Name: link.Name{Slug: "a"}, ID: 1, Version: 2, Options: options},
		{Name: link.Name{Domain: "brand.example", Slug: "b"}, ID: 3, Version: 4, Options: options},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		links, err := decodeJob(data)
		if err != nil {
			return
		}
		again, err := decodeJob(encodeJob(links))
		same := func(a, b link.Link) bool { return a.Name == b.Name && a.ID == b.ID && a.Version == b.Version }
		if err != nil || !slices.EqualFunc(links, again, same) {
			t.Errorf("%+v come back as %+v, %v", links, again, err)
		}
	})
}
