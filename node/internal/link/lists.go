package link

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store"
)

// Scope is a set of links that the index lists: a team's, an owner's, a registered domain's, or with no field all links.
// A team's link is in its maker's scope only if that is an API key, which may still own it.
type Scope struct {
	Owner  auth.Principal
	Team   string
	Domain string
}

// Prefix returns the prefix of the terms of the scope's live links that have a tag, or of all of them if
// tag is empty. The rest of each term puts the newest link first.
func (s Scope) Prefix(tag string) string {
	if tag == "" && s == (Scope{}) {
		return store.TermAll
	}
	return s.TagsPrefix() + fold(tag) + "\x00"
}

// TagsPrefix returns what the Prefix of every tag starts with. There follow the tag's TagKey and a zero byte.
func (s Scope) TagsPrefix() string {
	switch {
	case s.Domain != "":
		return store.TermDomain + s.Domain + "\x00"
	case s.Team != "":
		return store.TermTeam + s.Team + "\x00"
	case s.Owner != auth.Anonymous:
		return store.TermOwner + string(s.Owner) + "\x00"
	default:
		return store.TermTag
	}
}

// TrashPrefix returns the prefix of the terms of the scope's links in the trash. The last deleted is first.
func (s Scope) TrashPrefix() string { return store.TermTrash + s.Prefix("") }

// TagKey returns what the index knows a tag by. Tags with the same key are one tag.
func TagKey(tag string) string { return fold(tag) }

// has reports whether the scope is one of the link's.
func (s Scope) has(l *Link) bool {
	switch {
	case s.Domain != "":
		return l.Domain == s.Domain
	case s.Team != "":
		return l.Team == s.Team
	}
	return s.Owner == auth.Anonymous || l.Owner == s.Owner && l.listedByOwner()
}

func (l *Link) listedByOwner() bool {
	return l.Owner != auth.Anonymous && l.Owner != auth.Admin && (l.Team == "" || l.Owner.IsKey())
}

func (l *Link) scopes() []Scope {
	scopes := append(make([]Scope, 0, 3), Scope{})
	if l.listedByOwner() {
		scopes = append(scopes, Scope{Owner: l.Owner})
	}
	if l.Team != "" {
		scopes = append(scopes, Scope{Team: l.Team})
	}
	if l.Domain != "" {
		scopes = append(scopes, Scope{Domain: l.Domain})
	}
	return scopes
}

// ListTerms returns the link's term in each list that has it.
func (l *Link) ListTerms() (terms []string) {
	switch {
	case l.Trashed():
		for _, scope := range l.scopes() {
			terms = append(terms, scope.TrashPrefix()+newestFirst(l.DeletedAt))
		}
	case !l.Deleted:
		age := newestFirst(l.CreatedAt)
		for _, scope := range l.scopes() {
			terms = append(terms, scope.Prefix("")+age)
			for _, tag := range l.Tags {
				terms = append(terms, scope.Prefix(tag)+age)
			}
		}
	}
	return terms
}

func newestFirst(at time.Time) string {
	return string(appendNewestFirst(nil, at))
}

func appendNewestFirst(position []byte, at time.Time) []byte {
	return binary.BigEndian.AppendUint64(position, math.MaxInt64-uint64(at.UnixMicro()))
}
