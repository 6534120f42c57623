package links

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// Limits on a Query.
const (
	MaxPageLinks   = 1000
	maxSearchBytes = 1000
	// maxScans bounds the work of one call, since kv bounds that of a scan.
	maxScans = 4
	// maxRefills is the further scans that a page may take if it merges several lists.
	maxRefills   = 8
	maxNameBytes = 400
)

// Query asks for a page of links. Only Limit is needed.
type Query struct {
	Text string
	Tags []string // a link must have them all
	// A link must have one of AnyTags and none of WithoutTags, and lack one of WithoutAllTags. An empty list asks nothing.
	AnyTags, WithoutTags, WithoutAllTags []string
	// CreatedFrom and CreatedTo are both included. UnexpiredAt leaves out links that have expired by then. Zero asks nothing.
	CreatedFrom, CreatedTo, UnexpiredAt time.Time
	Limited                             bool     // keeps to links that have a limit of visits
	ExceptIDs                           []uint64 // sorted, and 40,000 at most

	Host string // as Draft.Host, to recognise a short link in Text
	// Team keeps to one team's links, or with NoTeam to those that have none.
	Team    string
	Owner   auth.Principal
	Domain  *string // as a user typed it; nil is any
	Deleted bool    // the trash, last deleted first
	Cursor  string  // a Page's Next
	Limit   int     // 1 to MaxPageLinks
	// AllowPartial takes partitions that lack a majority from the copies in reach.
	AllowPartial bool
}

// Page is links, newest first. It may be short or empty and still have a Next, but a search's seldom is.
type Page struct {
	Links []link.Link
	Next  string // empty at the end
	// Partial means that links may be missing, outdated or deleted since.
	Partial bool
}

// List returns the links that the caller may read, expired ones too: its own and its teams', or all for the admin.
// The caller is not anonymous.
func (s *Service) List(ctx context.Context, caller auth.Caller, query Query) (Page, error) {
	query, err := s.checkQuery(query)
	if err != nil {
		return Page{}, err
	}
	scans, err := s.scans(caller, query, query.prefix)
	if err != nil || len(scans) == 0 {
		return Page{}, err
	}
	if site, path, ok := s.ShortLink(query.Text, query.Host); ok && len(strings.Fields(query.Text)) == 1 {
		return s.listVisited(ctx, caller, query, site, path)
	}
	query.Text = s.withBareSlugs(query.Text, query.Host)
	// A cursor is a position in the first list, as the first release has it.
	cursor, err := base64.RawURLEncoding.DecodeString(query.Cursor)
	after, ofThisList := strings.CutPrefix(string(cursor), scans[0].Prefix)
	if err != nil || len(cursor) > 0 && (len(cursor) > kv.MaxKeyBytes || !ofThisList) {
		return Page{}, invalidCursor()
	}
	read, err := s.readIndex(ctx, caller, query, scans, after)
	if err != nil {
		return Page{}, err
	}
	if read.sparse {
		if err := s.readAll(ctx, caller, query, &read); err != nil && (!query.AllowPartial || !errors.Is(err, kv.ErrUnavailable)) {
			return Page{}, err
		}
	}
	page := Page{Links: read.links, Partial: read.partial}
	if !read.ended {
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(scans[0].Prefix + read.position))
	}
	return page, nil
}

// reading is a page in the making.
type reading struct {
	links    []link.Link
	position string
	ended    bool
	partial  bool
	sparse   bool // so few links fit that a pass over all is the quicker way on
}

// readIndex fills a page from the index, or as much of it as a bounded number of scans does.
func (s *Service) readIndex(ctx context.Context, caller auth.Caller, query Query, scans []kv.Query, after string) (read reading, _ error) {
	filter := query.filter()
	var trial indexTrial
	for i := range scans {
		scans[i].Filter, scans[i].AllowPartial = filter, query.AllowPartial
	}
	if query.isSelective(filter) {
		trial = s.newIndexTrial()
		for i := range scans {
			scans[i].Examine = trial.examine(query.Limit)
		}
	}
	merged := newMerger(s.store, scans, after)
	maxFills := max(maxScans+min(len(scans)-1, maxRefills), trial.scans)
	for fills := 1; fills <= maxFills && len(read.links) < query.Limit && !merged.ended(); fills++ {
		had := len(read.links)
		if err := merged.fill(ctx, min(query.Limit-had, MaxPageLinks)); err != nil {
			return read, err
		}
		read.partial = read.partial || merged.partial()
		for len(read.links) < query.Limit {
			found, ok := merged.next()
			if !ok {
				break
			}
			if query.admits(caller, found.Link) {
				read.links = append(read.links, found.Link)
			}
		}
		if !read.partial && trial.isLost(fills, len(read.links)-had, query.Limit-len(read.links)) {
			break
		}
	}
	read.position, read.ended = merged.position, merged.ended()
	read.sparse = trial.scans > 0 && !read.ended && !read.partial && len(read.links) < query.Limit
	return read, nil
}

// scans returns a scan of each list of the index that has links for the query. No link is in two of them.
func (s *Service) scans(caller auth.Caller, query Query, prefix func(link.Scope) string) (scans []kv.Query, err error) {
	scopes, err := query.scopes(caller)
	if err != nil {
		return nil, err
	}
	for _, scope := range scopes {
		scan := kv.Query{Prefix: prefix(scope)}
		if scope.Team != "" || scope.Domain != "" || query.Deleted {
			if err := store.RequireLevel(s.store, 2, "listing a team's links or the trash"); err != nil {
				return nil, err
			}
			scan.Level = 2
		}
		scans = append(scans, scan)
	}
	return scans, nil
}

func (q Query) scopes(caller auth.Caller) (scopes []link.Scope, err error) {
	switch {
	case q.Team != "" && q.Team != NoTeam:
		return []link.Scope{{Team: q.Team}}, refusal.InField("team", caller.Require(auth.ReadTeam, auth.Target{Team: q.Team}))
	case caller.IsAdmin() && (q.Owner.IsKey() || q.Owner.Email() != "" && q.Team == NoTeam):
		return []link.Scope{{Owner: q.Owner}}, nil
	case caller.IsAdmin() && q.Domain != nil:
		return []link.Scope{{Domain: *q.Domain}}, nil
	case caller.IsAdmin():
		return []link.Scope{{}}, nil
	}
	if caller.HasToken() && caller.May(auth.ReadLink, auth.Target{Owner: caller.Principal}) {
		scopes = append(scopes, link.Scope{Owner: caller.Principal})
	}
	if q.Team != NoTeam {
		for _, team := range caller.Teams() {
			scopes = append(scopes, link.Scope{Team: team})
		}
	}
	return scopes, nil
}

// listVisited answers a search for a short link with the link that a visit to it finds, and scans nothing.
func (s *Service) listVisited(ctx context.Context, caller auth.Caller, query Query, site *domain.Site, path string) (Page, error) {
	l, found, err := s.reached(ctx, site, path, link.Name{})
	if err != nil || !found || !query.admits(caller, l) {
		return Page{}, err
	}
	return Page{Links: []link.Link{l}}, nil
}

// withBareSlugs replaces each short link among other words by its slug, which is all that a replica knows of it.
func (s *Service) withBareSlugs(text, requestHost string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if host, path, ok := s.rules.ShortLink(word, requestHost); ok {
			words[i] = input.SpellingsOn(host, nil, path)[0]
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
	if q.Team = teamName(q.Team); len(q.Team)+len(q.Owner) > maxNameBytes {
		return q, refusal.BadInput("no team or owner has so long a name")
	}
	if q.Owner != "" && q.Owner != auth.Admin && !q.Owner.IsKey() && q.Owner.Email() == "" {
		return q, refusal.BadInput("owner is %s; use admin, key:NAME or user:EMAIL", refusal.Quoted(string(q.Owner)))
	}
	if email := q.Owner.Email(); email != "" {
		q.Owner = auth.UserPrincipal(strings.ToLower(email))
	}
	for _, tags := range []*[]string{&q.Tags, &q.AnyTags, &q.WithoutTags, &q.WithoutAllTags} {
		var err error
		if *tags, err = input.Tags(*tags); err != nil {
			return q, err
		}
	}
	if len(q.Tags) == 0 && len(q.AnyTags) == 1 { // the index has a list for it
		q.Tags, q.AnyTags = q.AnyTags, nil
	}
	return q, nil
}

// admits is the last word on what a list shows, so a fault in the index cannot show another team's link.
func (q Query) admits(caller auth.Caller, l link.Link) bool {
	criteria := q.criteria()
	return l.ReadableBy(caller) && criteria.Admit(&l)
}

func (q Query) criteria() link.Criteria {
	return link.Criteria{
		Deleted: q.Deleted, OfTeam: q.Team != "", Team: storedTeam(q.Team), Owner: q.Owner, Domain: q.Domain,
		Tags: q.Tags, AnyTags: q.AnyTags, WithoutTags: q.WithoutTags, WithoutAllTags: q.WithoutAllTags,
		CreatedFrom: link.MicrosOf(q.CreatedFrom), CreatedTo: link.MicrosOf(q.CreatedTo), UnexpiredAt: link.MicrosOf(q.UnexpiredAt),
		Limited: q.Limited, ExceptIDs: q.ExceptIDs,
	}
}

// isSelective reports whether the query may pass over many entries of its lists.
func (q Query) isSelective(filter []byte) bool {
	return len(filter) > 0 || q.Team == NoTeam || q.Owner != "" || q.Domain != nil || len(q.AnyTags)+len(q.WithoutTags)+len(q.WithoutAllTags) > 0 ||
		!q.CreatedFrom.IsZero() || !q.CreatedTo.IsZero() || !q.UnexpiredAt.IsZero() || q.Limited || len(q.ExceptIDs) > 0
}

// splitTags returns the tag to find in the index, if any, and the others. The trash has no lists by tag.
func (q Query) splitTags() (indexed string, others []string) {
	if len(q.Tags) == 0 || q.Deleted {
		return "", q.Tags
	}
	return q.Tags[0], q.Tags[1:]
}

func (q Query) prefix(scope link.Scope) string {
	if q.Deleted {
		return scope.TrashPrefix()
	}
	indexed, _ := q.splitTags()
	return scope.Prefix(indexed)
}

// filter has the domain, and the tags that are not found in the index, as words, so that replicas send few links that admits refuses.
func (q Query) filter() []byte {
	_, others := q.splitTags()
	if q.Domain != nil {
		others = append(slices.Clip(others), *q.Domain)
	}
	return link.Filter(q.Text + " " + strings.Join(others, " "))
}

func invalidCursor() error {
	return refusal.BadInput("the cursor is not a nextCursor of this list; keep the token, team and tags the same from page to page").
		WithCode(code.CursorInvalid)
}
