package clicks

import (
	"bytes"
	"encoding/binary"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/field"
)

// pack is one origin's running counts of a quarter hour, for a group of links.
type pack struct {
	packName
	origin    uint64
	visits    uint64
	delivered uint64 // of those visits
	// detail is the format and then, in the order of their IDs, each link's ID
	// and sized counts. It is replaced and never changed, so kv may keep it.
	detail []byte
}

type packName struct {
	group   group
	quarter quarter
	format  byte // so that a rise of the level begins new packs
}

// tally doubles the visits to leave room for blankOf.
func (p *pack) tally() kv.Tally {
	return kv.Tally{Key: p.group.key(), Bucket: uint64(p.quarter), Origin: p.origin, Total: 2 * p.visits, Detail: p.detail}
}

// blankOf returns the blank that replaces a pack's tally. It beats that very
// state of the pack, and loses to any later one, which is then unpacked again.
func blankOf(pack kv.Tally) kv.Tally {
	pack.Total, pack.Detail = pack.Total+1, nil
	return pack
}

// isPack tells the packs among a group's tallies from blanks and the compacted tally.
func isPack(tally kv.Tally) bool { return len(tally.Detail) > 0 }

// eachEntry visits the links of a pack's detail with their encoded counts.
func eachEntry(detail []byte, visit func(link uint64, counts []byte)) error {
	in := readDetail(detail)
	for in.More() {
		if link, counts := in.Uint64(), in.Sized(); !in.Damaged {
			visit(link, counts)
		}
	}
	return in.err()
}

// packer adds rows to packs. It holds the buffers that doing so reuses.
type packer struct {
	detail, entry, encodedVisitors []byte
	counts                         counts
	visitors                       visitorSet
}

// add merges rows, sorted by link, into a pack that this process made.
func (w *packer) add(into *pack, rows []row) {
	old := readDetail(into.detail)
	w.detail = append(w.detail[:0], into.format)
	for same := range runs(rows, sameLink) {
		link, unchanged := same[0].link, old.Rest
		for old.More() && binary.BigEndian.Uint64(old.Rest) < link {
			old.Uint64()
			old.Sized()
		}
		w.detail = append(w.detail, unchanged[:len(unchanged)-len(old.Rest)]...)

		w.counts.reset()
		if old.More() && binary.BigEndian.Uint64(old.Rest) == link {
			old.Uint64()
			_ = w.counts.decode(old.Sized(), into.format) // add wrote it
		}
		for i := range same {
			_, visits, traits := same[i].parts()
			into.visits += visits.visits()
			w.counts.add(visits, traits, into.format)
		}
		if into.format == combinedFormat {
			w.addVisitors(same)
		}
		w.entry = w.counts.appendTo(w.entry[:0], into.format)
		w.detail = field.AppendSized(binary.BigEndian.AppendUint64(w.detail, link), w.entry)
	}
	w.detail = append(w.detail, old.Rest...)
	into.detail = bytes.Clone(w.detail)
}

func (w *packer) addVisitors(rows []row) {
	w.visitors.reset()
	_ = w.visitors.merge(w.counts.visitors) // add wrote it
	for i := range rows {
		for _, seen := range rows[i].seen {
			w.visitors.add(seen.visitor())
		}
	}
	w.encodedVisitors = w.visitors.appendTo(w.encodedVisitors[:0])
	w.counts.visitors = w.encodedVisitors
}
