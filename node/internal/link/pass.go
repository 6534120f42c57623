package link

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/slugring/slugring/kv"
)

// MaxKept is the most rows that a Pass may keep.
const MaxKept = 8192

// Pass is a question for kv.Reduce: how many links fit, and which are the first after a position.
type Pass struct {
	Scopes   []Scope // a link must be in one
	Criteria Criteria
	Filter   []byte
	Order    Order
	After    []byte // a Row's Position, or empty
	Keep     int
	// OneIn, if above 1, keeps only a random sample of the rows. They are all counted.
	OneIn uint64
}

// Row is a link's place in an order.
type Row struct {
	Position string // it ends with the key
	keyBytes int
}

// Name returns the name of the row's link.
func (r Row) Name() Name {
	name, _ := NameOf(r.Position[len(r.Position)-r.keyBytes:])
	return name
}

// Result is the answer to a Pass, over some or all of the links.
type Result struct {
	Total  int // links that fit
	Before int // those of them up to and including Pass.After

	keep int
	rows []Row
	last string // unless empty, no later position is among the first
}

// Question returns the pass for kv.Reduce, and an empty Result to Merge the answers into.
func (p Pass) Question() ([]byte, *Result) {
	question, _ := json.Marshal(p) // a Pass always encodes
	return question, &Result{keep: p.Keep}
}

// Rows returns the first rows after Pass.After, in order.
func (r *Result) Rows() []Row {
	slices.SortFunc(r.rows, func(a, b Row) int { return strings.Compare(a.Position, b.Position) })
	if len(r.rows) >= r.keep {
		r.rows, r.last = r.rows[:r.keep], r.rows[r.keep-1].Position
	}
	return r.rows
}

func (r *Result) add(position []byte, keyBytes int) {
	if r.last != "" && string(position) > r.last {
		return
	}
	if r.rows = append(r.rows, Row{string(position), keyBytes}); len(r.rows) >= 2*r.keep {
		r.Rows()
	}
}

func (r *Result) encode() []byte {
	encoded := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(r.Total)), uint64(r.Before))
	for _, row := range r.Rows() {
		encoded = protowire.AppendString(binary.BigEndian.AppendUint16(encoded, uint16(row.keyBytes)), row.Position)
	}
	return encoded
}

var errDamagedResult = errors.New("a node's part of a list is damaged")

// Merge adds the result of some more links.
func (r *Result) Merge(encoded []byte) error {
	in := reader{rest: encoded}
	r.Total += int(in.uint64())
	r.Before += int(in.uint64())
	for len(in.rest) > 0 {
		keyBytes := int(binary.BigEndian.Uint16(in.take(2)))
		position := in.sized()
		if keyBytes > len(position) {
			return errDamagedResult
		}
		r.add(position, keyBytes)
	}
	if in.failed {
		return errDamagedResult
	}
	return nil
}

// Reducer implements kv.ReducingSchema. It refuses a field that it does not know, since ignoring one would list too much.
func (Schema) Reducer(question []byte) (kv.Reducer, error) {
	r, decoder := &reducer{}, json.NewDecoder(bytes.NewReader(question))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r.pass); err != nil {
		return nil, fmt.Errorf("read a pass over the links: %w", err)
	}
	if r.pass.Keep < 1 || r.pass.Keep > MaxKept {
		return nil, fmt.Errorf("a pass keeps 1 to %d links, not %d", MaxKept, r.pass.Keep)
	}
	r.matcher, r.result.keep = newMatcher(r.pass.Filter), r.pass.Keep
	return r, nil
}

type reducer struct {
	pass    Pass
	matcher *matcher
	result  Result

	link     Link
	position []byte
}

func (r *reducer) Add(key, data []byte) {
	l := &r.link
	if !l.skim(borrow(key), data) || !r.inScope(l) || !r.pass.Criteria.Admit(l) || !r.matcher.matches(l) {
		return
	}
	r.result.Total++
	r.position = append(r.pass.Order.appendSortKey(r.position[:0], l), key...)
	switch {
	case string(r.position) <= string(r.pass.After):
		r.result.Before++
	case r.pass.OneIn <= 1 || xxhash.Sum64(r.position)%r.pass.OneIn == 0:
		r.result.add(r.position, len(key))
	}
}

func (r *reducer) inScope(l *Link) bool {
	for i := range r.pass.Scopes {
		if r.pass.Scopes[i].has(l) {
			return true
		}
	}
	return false
}

func (r *reducer) Result() []byte { return r.result.encode() }
