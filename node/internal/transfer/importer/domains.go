package importer

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize"

	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// maxShares bounds the memory of domainTotals, to about 13 MiB.
const maxShares = 400_000

// domainTotals adds up the clicks of rows that have one slug and one destination
// on several domains that are one domain here, and so become one link. Each such row is sent with the sum
// so far. A link keeps the highest total that it is given, so the last sum
// counts, and importing the file again changes nothing.
type domainTotals struct {
	note   func(string)
	first  map[uint64]share   // by a hash of slug and destination
	others map[uint64][]share // most links have none
	shares int                // in both maps

	firstDomain               string
	severalDomains, overflown bool
}

// share is a link's clicks on one domain.
type share struct {
	clicks       uint64
	domain, line uint32
}

func newDomainTotals(note func(string)) *domainTotals {
	return &domainTotals{note: note, first: map[uint64]share{}, others: map[uint64][]share{}}
}

// add raises a row's clicks to its link's total so far. slug is spelt as the server will.
func (t *domainTotals) add(row *linkfile.Row, slug string) {
	if row.Domain == "" || row.Problem != nil {
		return
	}
	if row.Link.Domain == "" {
		t.noteDomain(row.Domain)
	}
	if row.Link.Clicks == 0 {
		return
	}
	key := xxhash.Sum64String(row.Link.Domain + "/" + slug + " " + row.Link.Destination)
	next := share{clicks: row.Link.Clicks, domain: uint32(xxhash.Sum64String(row.Domain)), line: uint32(row.Line)}
	first, known := t.first[key]
	if !known {
		if t.makeRoom() {
			t.first[key] = next
		}
		return
	}
	shares := append([]share{first}, t.others[key]...)
	// The same domain again is the same link again, as where saved pages overlap.
	if at := slices.IndexFunc(shares, func(s share) bool { return s.domain == next.domain }); at >= 0 {
		shares[at].clicks = max(shares[at].clicks, next.clicks)
	} else if t.makeRoom() {
		shares = append(shares, next)
	}
	if t.first[key] = shares[0]; len(shares) == 1 {
		return
	}
	t.others[key], row.Link.Clicks = shares[1:], 0
	for _, s := range shares {
		row.Link.Clicks += s.clicks
	}
	row.Notes = append(row.Notes, fmt.Sprintf("it is one link with line %d here, with the %s clicks of its %d domains together",
		first.line, humanize.Comma(int64(row.Link.Clicks)), len(shares)))
	row.Omitted = append(slices.Clip(row.Omitted), "clicks") // so that no second note says that the totals differ
}

func (t *domainTotals) noteDomain(domain string) {
	if t.firstDomain == "" {
		t.firstDomain = domain
	} else if domain != t.firstDomain && !t.severalDomains {
		t.severalDomains = true
		t.note(fmt.Sprintf("the file has links of several domains, such as %.80q and %.80q; here they share one set of slugs", t.firstDomain, domain))
	}
}

func (t *domainTotals) makeRoom() bool {
	if t.shares < maxShares {
		t.shares++
		return true
	}
	if t.severalDomains && !t.overflown {
		t.overflown = true
		t.note(fmt.Sprintf("clicks are added up across domains only among the first %s rows that have any; "+
			"after those, a slug on several domains keeps its highest total", humanize.Comma(maxShares)))
	}
	return false
}
