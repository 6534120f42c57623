// Package linkfile reads files of links, as other shorteners export them and
// as people save them, and writes slugring's own. It streams, and judges only
// how a value is spelt: whether it makes a valid link is the server's to say.
package linkfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

// maxRowBytes bounds the memory that a missing line end or quote can take.
const maxRowBytes = 256 << 10

// Row is one link of a file, or why a part of the file is not one.
type Row struct {
	Line    int
	Link    client.BatchLink
	Problem error
	// Notes say how the link differs from what it was in its old service.
	Notes []string
	// Altered means that one of the Notes is about what a visitor gets.
	Altered bool
	// Domain is the one on which the old service had the link, or empty if the file does not say.
	Domain string
	// OwnDomain or MainDomain is set where it is known whether Domain was a further one of its service, or the main one.
	OwnDomain, MainDomain bool
	// LinkHost is the host of the short link, in a table that slugring exported and that lacks the column domain.
	LinkHost string
	// Past is nil unless the link's visits have dates.
	Past *Past
	// Omitted has the JSON names of the link's fields that the file has no column for.
	Omitted []string

	layout         *layout
	deniesPassword bool // its hasPassword cell says false
	underBasePath  bool // the slug may begin with a base path
	// doubtfulPassword is a password cell such as 0 or yes.
	doubtfulPassword string
}

// Past is a link's dated visits, which are read only if the cluster lacks some.
type Past struct {
	Visits uint64 // at most, with bots
	Read   func(context.Context) (*visitlog.Log, error)
}

// ErrNoPast is wrapped by a Past.Read that fails for this link alone, and would do so again.
var ErrNoPast = errors.New("its visits get no dates")

// TextBytes returns the size of the link's text.
func (r Row) TextBytes() int {
	link := r.Link
	size := len(link.Slug) + len(link.Destination) + len(link.Title) + len(link.CreatedAt) + len(link.ExpiresAt)
	for _, tag := range slices.Concat(link.Tags, link.Aliases) {
		size += len(tag) + 1
	}
	if len(link.Rules)+len(link.Split) > 0 {
		choices, _ := json.Marshal(client.Behaviour{Rules: link.Rules, Split: link.Split}) // the API's types always marshal
		size += len(choices)
	}
	card := link.Card
	return size + len(link.Password) + len(link.PasswordHash) + len(link.StartsAt) + len(link.QueryMode) + len(link.FallbackURL) +
		len(card.Title) + len(card.Description) + len(card.ImageURL)
}

// heldBytes is what a row counts against maxHeldBytes.
func (r Row) heldBytes() int {
	const overhead = 256
	return overhead + r.TextBytes()
}

// Options say how to read what a file leaves open.
type Options struct {
	DateOrder DateOrder
	// Note is told what a user should know of how the file as a whole was understood.
	Note func(string)
}

// Read visits the rows of a table, a JSON file or a list of URLs, in order. A
// bad row is visited with its Problem; an error means that the rest was not read.
func Read(file io.Reader, options Options, visit func(Row) error) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	head, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := refuseOtherKinds(head); err != nil {
		return err
	}
	r := reading{Options: options, noted: map[string]bool{}}
	passwords := passwordColumn{next: visit, note: r.noteOnce, words: map[string]int{}}
	r.rows = basePath{visit: passwords.add, note: r.noteOnce}
	switch kind := jsonKindOf(head); {
	case isSQL(head):
		err = r.yourlsDump(text)
	case kind == jsonLines:
		err = newJSONRows(&r).lines(newLines(text))
	case kind == jsonDocument:
		err = newJSONRows(&r).document(text, false)
	case kind == jsonPages:
		err = newJSONRows(&r).document(text, true)
	default:
		err = r.tableOrList(newLines(text))
	}
	return cmp.Or(err, r.rows.decide(), passwords.decide())
}

// maxFileNotes bounds the notes that quote the file.
const maxFileNotes = 100

// reading is one call of Read.
type reading struct {
	Options
	rows  basePath
	noted map[string]bool

	statusNoted bool
}

func (r *reading) refuse(line int, problem error) error {
	return r.rows.add(Row{Line: line, Problem: problem})
}

func (r *reading) noteOnce(note string) {
	if note != "" && !r.noted[note] && len(r.noted) < maxFileNotes {
		r.noted[note] = true
		r.Note(note)
	}
}
