// Package domain is the hosts that serve short links: which domain a request's host means, in what
// order a visit looks for a link there, and the small files that a domain serves. It imports link and store.
package domain

import (
	"iter"
	"net/url"
	"strings"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
)

// Site is a domain as the visitors of one host meet it. It is shared, so never change one.
type Site struct {
	// Domain is that of its links' names: empty for the default domain, and never an alias.
	Domain string
	// Registered means that the host serves links and nothing else.
	Registered bool
	Options

	files      map[string]*File // by path
	forwarders *Forwarders
}

// File returns what the site serves at a path with no leading slash, or nil.
func (s *Site) File(path []byte) *File { return s.files[string(path)] }

// Options are what an admin chooses for a domain.
type Options struct {
	// RootURL, NotFoundURL and ExpiredURL are where the bare domain, an unknown slug and an expired link lead.
	RootURL     string `json:"rootUrl,omitempty"`
	NotFoundURL string `json:"notFoundUrl,omitempty"`
	ExpiredURL  string `json:"expiredUrl,omitempty"`
	// Inherit has a slug that the domain lacks looked up in the default domain.
	Inherit bool `json:"inherit,omitempty"`
	// Teams are those that may make links on the domain. With none, everyone may.
	Teams []string `json:"teams,omitempty"`
}

// Candidate is a name that a visit may mean.
type Candidate struct {
	link.Name
	// Segments, unless it is 0, is how many of the path's segments the name stands for.
	// The link must then forward the rest.
	Segments int
}

// Candidates yields the names that a visit may mean, in the order to try them: the path's spellings, then
// its prefixes from the longest, and then the same in the default domain if this one inherits.
// path is decoded and normalised, raw is as it was sent, and neither has a leading slash.
func (s *Site) Candidates(path, raw string) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		if s.candidatesIn(s.Domain, path, raw, yield) && s.Inherit {
			s.candidatesIn("", path, raw, yield)
		}
	}
}

func (s *Site) candidatesIn(domain, path, raw string, yield func(Candidate) bool) (more bool) {
	var buffer [input.MaxSpellings]string
	for _, slug := range input.SpellingsOn(domain, buffer[:0], path) {
		if !yield(Candidate{Name: link.Name{Domain: domain, Slug: slug}}) {
			return false
		}
	}
	// Prefixes come from the path before it is normalised, so that jira/../x is refused as jira's and not missed as x.
	if decoded, err := url.PathUnescape(raw); err == nil {
		raw = decoded
	}
	var ends [input.MaxSegments]int
	count := 0
	for at := 0; count < len(ends); count++ {
		slash := strings.IndexByte(raw[at:], '/')
		if slash < 0 {
			break
		}
		ends[count], at = at+slash, at+slash+1
	}
	for segments := count; segments > 0; segments-- {
		prefix := link.Name{Domain: domain, Slug: raw[:ends[segments-1]]}
		if segments > 1 && !s.forwarders.mayHave(prefix) {
			continue
		}
		for _, slug := range input.PrefixSpellings(domain, buffer[:0], prefix.Slug) {
			if !yield(Candidate{link.Name{Domain: domain, Slug: slug}, segments}) {
				return false
			}
		}
	}
	return true
}
