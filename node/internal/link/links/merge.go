package links

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"golang.org/x/sync/errgroup"
)

const (
	parallelScans = 8
	// minShare is the fewest links that a scan asks one of many lists for.
	minShare = 8
)

// merger reads several lists of the index, such as those of a user's teams, as one. A position
// is what follows a list's prefix in the index, so it means the same in all of them.
type merger struct {
	store *kv.Store
	lists []*list
	// position is where the merged list has been read to.
	position string
}

type list struct {
	query   kv.Query // Prefix, Filter and Level
	unread  []listed
	reached string // the position that it has been scanned to
	ended   bool
	partial bool // its last scan was
}

type listed struct {
	link.Link
	position string
}

func newMerger(store *kv.Store, queries []kv.Query, after string) *merger {
	m := &merger{store: store, position: after}
	for _, query := range queries {
		m.lists = append(m.lists, &list{query: query, reached: after})
	}
	return m
}

// fill scans each list that has run out. Together the scans ask for about twice the links that are wanted.
func (m *merger) fill(ctx context.Context, wanted int) error {
	empty := slices.DeleteFunc(slices.Clone(m.lists), func(l *list) bool { return l.ended || len(l.unread) > 0 })
	scans, ctx := errgroup.WithContext(ctx)
	scans.SetLimit(parallelScans)
	for _, l := range empty {
		scans.Go(func() error { return l.scan(ctx, m.store, min(wanted, max(minShare, 2*wanted/len(empty)))) })
	}
	return scans.Wait()
}

func (l *list) scan(ctx context.Context, store *kv.Store, limit int) error {
	query := l.query
	if query.Limit = limit; l.reached != "" {
		query.After = query.Prefix + l.reached
	}
	page, err := store.Scan(ctx, query)
	if err != nil {
		return err
	}
	for _, entry := range page.Entries {
		name, _ := link.NameOf(entry.Key)
		found, err := decode(name, entry.Value)
		if err != nil {
			return err
		}
		if position, ok := l.nextPosition(found, entry.Key); ok {
			l.unread, l.reached = append(l.unread, listed{found, position}), position
		}
	}
	l.reached, l.ended, l.partial = strings.TrimPrefix(page.Next, query.Prefix), page.Next == "", page.Partial
	return nil
}

// nextPosition works out where a scan found a link, which kv does not say. A list over several tags has it once for each.
func (l *list) nextPosition(found link.Link, key string) (next string, ok bool) {
	for _, term := range found.ListTerms() {
		rest, inList := strings.CutPrefix(term, l.query.Prefix)
		if position := rest + key; inList && position > l.reached && (!ok || position < next) {
			next, ok = position, true
		}
	}
	return next, ok
}

// next returns the next link. It is not ok at the end, or if fill is needed to know which link is next.
func (m *merger) next() (_ listed, ok bool) {
	for {
		if m.lists = slices.DeleteFunc(m.lists, (*list).exhausted); len(m.lists) == 0 {
			return listed{}, false
		}
		first := slices.MinFunc(m.lists, func(a, b *list) int {
			return cmp.Or(cmp.Compare(a.head(), b.head()), cmp.Compare(len(b.unread), len(a.unread)))
		})
		if len(first.unread) == 0 {
			m.position = first.reached
			return listed{}, false
		}
		found := first.unread[0]
		// A link that moves between the scans of two teams can be in both.
		if first.unread = first.unread[1:]; found.position > m.position {
			m.position = found.position
			return found, true
		}
	}
}

// skipTo passes over all links up to a position.
func (m *merger) skipTo(position string) {
	m.position = position
	for _, l := range m.lists {
		l.unread = slices.DeleteFunc(l.unread, func(found listed) bool { return found.position <= position })
		l.reached = max(l.reached, position)
	}
}

func (m *merger) ended() bool {
	return !slices.ContainsFunc(m.lists, func(l *list) bool { return !l.exhausted() })
}

func (m *merger) partial() bool {
	return slices.ContainsFunc(m.lists, func(l *list) bool { return l.partial })
}

func (l *list) exhausted() bool { return l.ended && len(l.unread) == 0 }

// head returns a position that none of the list's further links is before.
func (l *list) head() string {
	if len(l.unread) > 0 {
		return l.unread[0].position
	}
	return l.reached
}
