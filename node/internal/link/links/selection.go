package links

import (
	"fmt"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
)

// Selection is the links that List would return, for a caller that comes by them in another way.
type Selection struct {
	Caller auth.Caller
	Query  Query
	// Key is the same for two selections only if they have the same links.
	Key    string
	filter []byte
}

// Select refuses what List would. It ignores the query's cursor and limit.
func (s *Service) Select(caller auth.Caller, query Query) (Selection, error) {
	query.Cursor, query.Limit = "", 1
	query, err := s.checkQuery(query)
	if err != nil {
		return Selection{}, err
	}
	scopes, err := query.scopes(caller)
	if err != nil {
		return Selection{}, err
	}
	domain := "*"
	if query.Domain != nil {
		domain = *query.Domain
	}
	key := fmt.Sprintf("%q %q %q %q %q %q %t", scopes, query.Team, query.Owner, domain, query.Tags, query.Text, query.Deleted)
	// A time that follows the clock must not make each request a new selection.
	key += fmt.Sprintf(" %q %q %q %d %d %d %t %d", query.AnyTags, query.WithoutTags, query.WithoutAllTags,
		query.CreatedFrom.UnixMicro(), query.CreatedTo.UnixMicro(), query.UnexpiredAt.Truncate(time.Minute).Unix(), query.Limited, query.ExceptIDs)
	return Selection{caller, query, key, link.Filter(s.withBareSlugs(query.Text, query.Host))}, nil
}

// Has reports whether a link is in the selection.
func (s Selection) Has(l link.Link) bool {
	return s.Query.admits(s.Caller, l) && (len(s.filter) == 0 || l.Matches(s.filter))
}
