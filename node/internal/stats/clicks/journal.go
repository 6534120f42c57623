package clicks

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/node/internal/store/field"
)

const (
	pageBits = 6
	// A page finds this many of its rows again, or its share of recentRowsInAll if there are many stripes.
	minRecentRows, maxRecentRows, recentRowsInAll = 128, 2048, 8192
	// Past drainAtBytes the journal asks to be drained early.
	drainAtBytes    = 8 << 20
	maxJournalBytes = 32 << 20
)

// Visit is one redirect that was served.
type Visit struct {
	Link   uint64 // the link's ID
	Slug   string
	At     time.Time
	Bot    bool
	Traits []byte // from visitor.Describer
	// Visitor is from visitor.Identifier, or 0 for a visit that counts as nobody's.
	Visitor uint32
}

// journal holds the visits since the last drain, as rows of bytes that the
// garbage collector need not scan. Like visits share a row.
type journal struct {
	stripes []stripe
	// lastStripe holds a *int for each processor: the stripe that it last found free.
	lastStripe sync.Pool
	recentRows int
	seed       maphash.Seed
	full       chan struct{}

	written, drained atomic.Int64 // bytes of rows, ever
	sighted          atomic.Int64 // bytes that the pages' sightings take
}

// stripe has a page for the top bits of a link's ID, so that a group lies in one. Processors share the
// first stripe until they meet, and then move apart, so the visits to one link do not wait for each other.
type stripe [1 << pageBits]page

type page struct {
	mu   sync.Mutex // guards the fields below, and is never held for longer than a copy
	rows []byte     // each a count and the last visitor, of 4 bytes each, and a sized key
	// sightings are apart from the rows, so that like visits by different people still share one.
	sightings []sighting
	// recent finds a row by its key's hash. It may forget one, which
	// costs only a second row with the same key.
	recent []hint
}

// sighting is a row's offset above one of its visitors.
type sighting uint64

const sightingBytes = 8

func (s sighting) offset() int     { return int(s >> 32) }
func (s sighting) visitor() uint32 { return uint32(s) }

// hint is where a row starts, above a few bits of its hash that spare most other keys a look at it.
type hint uint32

// hintBits leaves room for an offset in a page of twice maxJournalBytes.
const hintBits = 6

func newHint(offset int, hash uint64) hint { return hint(offset)<<hintBits | hint(hash>>(64-hintBits)) }
func (h hint) offset() int                 { return int(h >> hintBits) }

func newJournal() *journal {
	stripes := runtime.GOMAXPROCS(0) + 1 // the drain holds a page too
	return &journal{
		stripes: make([]stripe, stripes), lastStripe: sync.Pool{New: func() any { return new(int) }},
		recentRows: min(max(recentRowsInAll/stripes, minRecentRows), maxRecentRows),
		seed:       maphash.MakeSeed(), full: make(chan struct{}, 1),
	}
}

// lockPage returns a link's page in the first stripe where it is free, and waits only if it is free in none.
func (j *journal) lockPage(link uint64) *page {
	at := j.lastStripe.Get().(*int)
	defer j.lastStripe.Put(at)
	number := link >> (64 - pageBits)
	for range j.stripes {
		if page := &j.stripes[*at][number]; page.mu.TryLock() {
			return page
		}
		*at = (*at + 1) % len(j.stripes)
	}
	page := &j.stripes[*at][number]
	page.mu.Lock()
	return page
}

// add reports false if there was no room.
func (j *journal) add(visit Visit) bool {
	key := appendRowKey(make([]byte, 0, 768), visit) // room for the longest slug and traits
	hash := maphash.Bytes(j.seed, key)

	page := j.lockPage(visit.Link)
	defer page.mu.Unlock()
	if page.recent == nil {
		page.recent = make([]hint, j.recentRows)
	}
	recent := &page.recent[uint32(hash)%uint32(len(page.recent))]
	if row := read(page.rows[recent.offset():]); *recent != newHint(recent.offset(), hash) || !row.More() || !row.hasKey(key) {
		if !j.hasRoom() {
			return false
		}
		*recent = newHint(len(page.rows), hash)
		page.rows = field.AppendSized(binary.BigEndian.AppendUint64(page.rows, 0), key)
		j.written.Add(int64(len(page.rows) - recent.offset()))
	}
	row := page.rows[recent.offset():]
	binary.BigEndian.PutUint32(row, binary.BigEndian.Uint32(row)+1)
	if visit.Visitor != 0 && visit.Visitor != binary.BigEndian.Uint32(row[4:]) {
		binary.BigEndian.PutUint32(row[4:], visit.Visitor)
		j.sight(page, sighting(recent.offset())<<32|sighting(visit.Visitor))
	}
	return true
}

func (r *reader) hasKey(key []byte) bool {
	r.Uint64()
	return bytes.Equal(r.Sized(), key)
}

// sight accounts for memory only when the slice grows, so that visits share no counter.
func (j *journal) sight(page *page, seen sighting) {
	if before := cap(page.sightings); len(page.sightings) == before {
		if !j.hasRoom() {
			return // the click counts, and its visitor may not
		}
		page.sightings = slices.Grow(page.sightings, 256)
		j.sighted.Add(int64(cap(page.sightings)-before) * sightingBytes)
	}
	page.sightings = append(page.sightings, seen)
}

// hasRoom also asks for a drain once the journal is large.
func (j *journal) hasRoom() bool {
	size := j.written.Load() - j.drained.Load() + j.sighted.Load()
	if size >= drainAtBytes {
		select {
		case j.full <- struct{}{}:
		default:
		}
	}
	return size < maxJournalBytes
}

func appendRowKey(key []byte, visit Visit) []byte {
	key = binary.BigEndian.AppendUint64(key, visit.Link)
	key = binary.BigEndian.AppendUint32(key, uint32(quarterOf(visit.At)))
	key = field.AppendSized(key, visit.Slug)
	if visit.Bot {
		return append(key, 1)
	}
	return append(append(key, 0), visit.Traits...)
}

// row is some like visits. It points into a page that was drained.
type row struct {
	quarter quarter
	link    uint64
	count   uint64
	rest    []byte
	seen    []sighting
}

func (r *row) parts() (slug []byte, visits sum, traits []byte) {
	in := read(r.rest)
	slug = in.Sized()
	if in.Rest[0] == 1 {
		return slug, sum{bots: r.count}, nil
	}
	return slug, sum{clicks: r.count}, in.Rest[1:]
}

// drain empties the journal page by page. The rows that use is given are sorted
// by quarter and link, and valid only until it returns.
func (j *journal) drain(use func([]row)) {
	var rows []row
	spares := make([][]byte, len(j.stripes))
	for number := range 1 << pageBits {
		rows = rows[:0]
		for i := range j.stripes {
			taken, sightings := j.stripes[i][number].swap(spares[i])
			j.drained.Add(int64(len(taken)))
			j.sighted.Add(-int64(cap(sightings)) * sightingBytes)
			rows = parseRows(rows, taken, sightings)
			// The stripe's next page gets this one's buffer, unless traffic has left it far too large.
			if spares[i] = taken[:0]; cap(taken) > 4*len(taken)+4096 {
				spares[i] = nil
			}
		}
		slices.SortFunc(rows, func(a, b row) int {
			if a.quarter != b.quarter {
				return cmp.Compare(a.quarter, b.quarter)
			}
			return cmp.Compare(a.link, b.link)
		})
		use(rows)
	}
	select {
	case <-j.full: // asked for while this drain began
	default:
	}
}

func (p *page) swap(empty []byte) (rows []byte, sightings []sighting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.rows) > 0 {
		clear(p.recent)
	}
	rows, p.rows = p.rows, empty
	sightings, p.sightings = p.sightings, nil
	return rows, sightings
}

func parseRows(rows []row, data []byte, sightings []sighting) []row {
	slices.Sort(sightings)
	sightings = slices.Compact(sightings)
	for in := read(data); in.More(); {
		offset, own := len(data)-len(in.Rest), 0
		for own < len(sightings) && sightings[own].offset() == offset {
			own++
		}
		count, key := in.Uint64()>>32, in.Sized()
		rows = append(rows, row{quarter(binary.BigEndian.Uint32(key[8:])), binary.BigEndian.Uint64(key), count, key[12:], sightings[:own]})
		sightings = sightings[own:]
	}
	return rows
}

// runs yields the stretches of rows that are alike.
func runs(rows []row, alike func(a, b *row) bool) iter.Seq[[]row] {
	return func(yield func([]row) bool) {
		for len(rows) > 0 {
			end := 1
			for end < len(rows) && alike(&rows[0], &rows[end]) {
				end++
			}
			if !yield(rows[:end]) {
				return
			}
			rows = rows[end:]
		}
	}
}

func sameLink(a, b *row) bool { return a.link == b.link }
func samePack(a, b *row) bool { return a.quarter == b.quarter && groupOf(a.link) == groupOf(b.link) }
