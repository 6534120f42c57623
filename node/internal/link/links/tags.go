package links

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Limits on a TagQuery. Counting reads each link that it counts.
const (
	MaxPageTags = 1000
	// maxTagCount is the most links that are counted for one tag. A page also ends at the first tag after that many in all.
	maxTagCount = 50_000
	// firstTagScan is small, since a completion needs one link of each tag.
	firstTagScan = 32
)

// TagQuery asks for a page of the tags of the links that a caller may list. Only Limit is needed.
type TagQuery struct {
	Prefix   string
	Team     string // as Query.Team
	NoCounts bool
	Cursor   string // a TagPage's Next
	Limit    int    // 1 to MaxPageTags
}

// TagCount is a tag and how many live links have it.
type TagCount struct {
	Tag   string
	Links int  // 0 with NoCounts
	More  bool // the tag has more links than were counted
}

// TagPage is tags in the order of their code points.
type TagPage struct {
	Tags []TagCount
	Next string // empty at the end
}

// Tags returns a page of tags. The index has each scope's links in the order of their tags, so this is one pass over it.
func (s *Service) Tags(ctx context.Context, caller auth.Caller, query TagQuery) (TagPage, error) {
	prefix, after, err := query.check()
	if err != nil {
		return TagPage{}, err
	}
	selection := Query{Team: teamName(query.Team)}
	scans, err := s.scans(caller, selection, func(scope link.Scope) string { return scope.TagsPrefix() })
	if err != nil {
		return TagPage{}, err
	}
	counter := tagCounter{query: query, prefix: prefix, links: newMerger(s.store, scans, after), scanSize: firstTagScan}
	for !counter.done && !counter.links.ended() {
		if err := counter.links.fill(ctx, counter.scanSize); err != nil {
			return TagPage{}, err
		}
		counter.scanSize = min(2*counter.scanSize, MaxPageLinks)
		for !counter.done {
			found, ok := counter.links.next()
			if !ok {
				break
			}
			counter.add(found, selection.admits(caller, found.Link))
		}
	}
	return counter.page, nil
}

// check returns the key of the prefix, and the position after which the page starts.
func (q TagQuery) check() (prefix, after string, err error) {
	if q.Limit < 1 || q.Limit > MaxPageTags {
		return "", "", refusal.BadInput("limit is %d; use 1 to %d", q.Limit, MaxPageTags)
	}
	typed, err := input.Tags([]string{q.Prefix})
	if err != nil {
		return "", "", err
	}
	prefix = link.TagKey(strings.Join(typed, ","))
	last, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil || len(last) > kv.MaxKeyBytes {
		return "", "", invalidCursor()
	}
	// The lists of links with any tag, or none, are under the empty tag.
	return prefix, max(prefix, endOfTag(string(last))), nil
}

// endOfTag returns a position after all links with a tag, and before those of the next tag.
func endOfTag(key string) string { return key + "\x01" }

// tagCounter makes a page of tags from links that come in the order of their tags.
type tagCounter struct {
	query    TagQuery
	prefix   string
	links    *merger
	scanSize int

	page    TagPage
	done    bool
	key     string // of the tag that is being counted
	ofTag   int    // links read under key, admitted or not
	inAll   int
	started bool // page's last tag is key's
}

func (c *tagCounter) add(found listed, admitted bool) {
	key, _, _ := strings.Cut(found.position, "\x00")
	if key != c.key {
		if c.done = !strings.HasPrefix(key, c.prefix); c.done {
			return
		}
		if c.done = len(c.page.Tags) == c.query.Limit || c.inAll >= maxTagCount; c.done {
			c.page.Next = base64.RawURLEncoding.EncodeToString([]byte(c.key))
			return
		}
		c.key, c.ofTag, c.started = key, 0, false
	}
	c.ofTag++
	c.inAll++
	if admitted && !c.started {
		spelling := slices.IndexFunc(found.Tags, func(tag string) bool { return link.TagKey(tag) == key })
		c.page.Tags, c.started = append(c.page.Tags, TagCount{Tag: found.Tags[spelling]}), true
	}
	switch {
	case c.ofTag > maxTagCount:
		if c.started {
			c.page.Tags[len(c.page.Tags)-1].More = true
		}
		c.links.skipTo(endOfTag(key))
	case admitted && c.query.NoCounts:
		c.scanSize = firstTagScan
		c.links.skipTo(endOfTag(key))
	case admitted:
		c.page.Tags[len(c.page.Tags)-1].Links++
	}
}
