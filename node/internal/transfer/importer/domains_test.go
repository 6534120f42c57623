package importer

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

func TestTotalsPastTheBoundAreNotLostSilently(t *testing.T) {
	var notes []string
	totals := newDomainTotals(func(note string) { notes = append(notes, note) })
	add := func(domain, slug string, clicks uint64) uint64 {
		row := linkfile.Row{Domain: domain}
		row.Link.Clicks = clicks
		totals.add(&row, slug)
		return row.Link.Clicks
	}
	for i := range maxShares + 1 {
		add("a.test", strconv.Itoa(i), 5)
	}
	if len(notes) != 0 || len(totals.first) != maxShares {
		t.Fatalf("one domain gives the notes %q and %d shares", notes, len(totals.first))
	}
	if sent := add("b.test", "0", 7); sent != 7 || !slices.EqualFunc(notes, []string{"several domains", "only among the first 400,000"}, strings.Contains) {
		t.Errorf("sent %d clicks, with the notes %q", sent, notes)
	}
}
