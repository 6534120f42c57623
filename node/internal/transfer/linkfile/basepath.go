package linkfile

import (
	"fmt"
	"strings"
)

// maxHeldBytes bounds the rows that wait until a later row shows how to read them.
const maxHeldBytes = 4 << 20

// basePath finds the path under which a service was installed, and takes it off
// the slugs. One row cannot tell /go/abc from the slug go/abc, so rows are held
// for as long as they all begin alike. In most files the first row ends that.
type basePath struct {
	visit   func(Row) error
	note    func(string)
	prefix  string // of all the slugs so far, with its last slash
	held    []Row
	bytes   int // of held
	decided bool
}

func (b *basePath) add(row Row) error {
	if b.decided || len(b.held) == 0 && !row.underBasePath {
		return b.pass(row)
	}
	if slug := row.Link.Slug; row.underBasePath {
		if len(b.held) == 0 {
			b.prefix = directoryOf(slug)
		}
		for !strings.HasPrefix(slug, b.prefix) {
			b.prefix = directoryOf(strings.TrimSuffix(b.prefix, "/"))
		}
	}
	b.held, b.bytes = append(b.held, row), b.bytes+row.heldBytes()
	if b.prefix == "" || b.bytes > maxHeldBytes {
		return b.decide()
	}
	return nil
}

func directoryOf(path string) string { return path[:strings.LastIndex(path, "/")+1] }

// decide takes the prefix so far for the base path, and releases the rows.
func (b *basePath) decide() error {
	held := b.held
	b.held, b.decided = nil, true
	if len(held) > 0 && b.prefix != "" {
		b.note(basePathNote(b.prefix))
	}
	for _, row := range held {
		if err := b.pass(row); err != nil {
			return err
		}
	}
	return nil
}

func (b *basePath) pass(row Row) error {
	if row.underBasePath {
		var isUnder bool
		if row.Link.Slug, isUnder = strings.CutPrefix(row.Link.Slug, b.prefix); !isUnder && row.Problem == nil {
			row.Problem = fmt.Errorf("it is not under %.80q, which was taken for the base path of the rows above; check their slugs", "/"+b.prefix)
		}
	}
	return b.visit(row)
}

func basePathNote(prefix string) string {
	return fmt.Sprintf("the short links lie under %.80q, which is taken for the old service's base path and is no part of the slugs; "+
		"for the old addresses to work, a proxy must take it off", "/"+prefix)
}
