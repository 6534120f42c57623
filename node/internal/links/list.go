package links

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/input"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/problem"
)

// Limits on a Query.
const (
	MaxPageLinks   = 1000
	maxSearchBytes = 1000
	// maxScans bounds the work of one call, since kv bounds that of a scan.
	maxScans = 4
)

// Query asks for a page of links. Only Limit is needed.
type Query struct {
	Text, Tag string
	Cursor    string // a Page's Next
	Limit     int    // 1 to MaxPageLinks
}

// Page is links, newest first. A search may give a short or empty page that has a Next.
type Page struct {
	Links []link.Link
	Next  string // empty at the end
}

// List returns viewer's links, expired ones too; the admin's are all links. viewer is not anonymous.
func (s *Service) List(ctx context.Context, viewer link.Owner, query Query) (Page, error) {
	scan, err := query.scan(viewer)
	if err != nil {
		return Page{}, err
	}
	var page Page
	for range maxScans {
		scan.Limit = query.Limit - len(page.Links)
		found, err := s.store.Scan(ctx, scan)
		if err != nil {
			return Page{}, err
		}
		for _, entry := range found.Entries {
			slug, _ := link.SlugOf(entry.Key)
			l, err := link.Decode(slug, entry.Value)
			if err != nil {
				return Page{}, err
			}
			// The index that found it may be a version behind.
			if !l.Deleted && (viewer == link.Admin || viewer == l.Owner) {
				page.Links = append(page.Links, l)
			}
		}
		if scan.After = found.Next; found.Next == "" || len(page.Links) == query.Limit {
			break
		}
	}
	page.Next = base64.RawURLEncoding.EncodeToString([]byte(scan.After))
	return page, nil
}

func (q Query) scan(viewer link.Owner) (scan kv.Query, err error) {
	if q.Limit < 1 || q.Limit > MaxPageLinks {
		return scan, problem.BadRequest("limit is %d; use 1 to %d", q.Limit, MaxPageLinks)
	}
	if len(q.Text) > maxSearchBytes {
		return scan, problem.BadRequest("the search text is over %d bytes", maxSearchBytes)
	}
	var tag string
	if strings.TrimSpace(q.Tag) != "" {
		if tag, err = input.Tag(q.Tag); err != nil {
			return scan, err
		}
	}
	prefix := link.ListPrefix(viewer, tag)
	after, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil || len(after) > 0 && (len(after) > kv.MaxKeyBytes || !strings.HasPrefix(string(after), prefix)) {
		return scan, problem.BadRequest("the cursor is not a nextCursor of this list; keep the token and tag the same from page to page")
	}
	return kv.Query{Prefix: prefix, After: string(after), Filter: link.Filter(q.Text)}, nil
}
