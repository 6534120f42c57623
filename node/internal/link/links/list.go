package links

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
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
	Text   string
	Tags   []string // a link must have them all
	Host   string   // as Draft.Host, to recognise a short link in Text
	Cursor string   // a Page's Next
	Limit  int      // 1 to MaxPageLinks
}

// Page is links, newest first. A search may give a short or empty page that has a Next.
type Page struct {
	Links []link.Link
	Next  string // empty at the end
}

// List returns viewer's links, expired ones too; the admin's are all links. viewer is not anonymous.
func (s *Service) List(ctx context.Context, viewer auth.Principal, query Query) (Page, error) {
	query, err := query.check()
	if err != nil {
		return Page{}, err
	}
	if path, ok := s.rules.ShortLinkPath(query.Text, query.Host); ok && len(strings.Fields(query.Text)) == 1 {
		return s.listVisited(ctx, viewer, query, path)
	}
	query.Text = s.withBareSlugs(query.Text, query.Host)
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
			name, _ := link.NameOf(entry.Key)
			l, err := decode(name, entry.Value)
			if err != nil {
				return Page{}, err
			}
			// The index that found it may be a version behind.
			if query.admits(viewer, l) {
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

// listVisited answers a search for a short link with the link that a visit to it finds, and scans nothing.
func (s *Service) listVisited(ctx context.Context, viewer auth.Principal, query Query, path string) (Page, error) {
	reached, err := s.firstStored(ctx, "", slugsReached(path))
	if err != nil || reached.Version == 0 {
		return Page{}, err
	}
	name, _ := link.NameOf(reached.Key)
	l, err := decode(name, reached.Value)
	if err != nil || !query.admits(viewer, l) {
		return Page{}, err
	}
	return Page{Links: []link.Link{l}}, nil
}

// withBareSlugs replaces each short link among other words by its slug, which is all that a replica knows of it.
func (s *Service) withBareSlugs(text, requestHost string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if path, ok := s.rules.ShortLinkPath(word, requestHost); ok {
			words[i] = input.Spellings(nil, path)[0]
		}
	}
	return strings.Join(words, " ")
}

// check returns the query with its tags as they are stored.
func (q Query) check() (Query, error) {
	if q.Limit < 1 || q.Limit > MaxPageLinks {
		return q, refusal.BadInput("limit is %d; use 1 to %d", q.Limit, MaxPageLinks)
	}
	if len(q.Text) > maxSearchBytes {
		return q, refusal.BadInput("the search text is over %d bytes", maxSearchBytes).
			WithCode(code.SearchTooLong).WithValues(code.Values{Length: len(q.Text), Limit: maxSearchBytes})
	}
	var err error
	q.Tags, err = input.Tags(q.Tags)
	return q, err
}

func (q Query) admits(viewer auth.Principal, l link.Link) bool {
	lacks := func(tag string) bool { return !l.HasTag(tag) }
	return !l.Deleted && (viewer == auth.Admin || viewer == l.Owner) && !slices.ContainsFunc(q.Tags, lacks)
}

// scan finds the first tag in the index. The others are words of the filter, so that replicas send few links that admits refuses.
func (q Query) scan(viewer auth.Principal) (kv.Query, error) {
	indexed, words := "", q.Text
	if len(q.Tags) > 0 {
		indexed, words = q.Tags[0], words+" "+strings.Join(q.Tags[1:], " ")
	}
	prefix := link.ListPrefix(viewer, indexed)
	after, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil || len(after) > 0 && (len(after) > kv.MaxKeyBytes || !strings.HasPrefix(string(after), prefix)) {
		return kv.Query{}, refusal.BadInput("the cursor is not a nextCursor of this list; keep the token and tags the same from page to page").
			WithCode(code.CursorInvalid)
	}
	return kv.Query{Prefix: prefix, After: string(after), Filter: link.Filter(words)}, nil
}
