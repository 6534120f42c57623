package clicks

import (
	"encoding/binary"

	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store/field"
)

// encode returns a history's stored form: its format, points, cells, audiences and periods.
// One that the first release could have counted keeps that release's format, which lacks cells and audiences.
func (h *History) encode() []byte {
	lowest := h.lowestFormat()
	detail := binary.AppendUvarint([]byte{lowest}, uint64(len(h.points)))
	var previous quarter
	for _, point := range h.points {
		for _, number := range []uint64{uint64(point.quarter - previous), point.clicks, point.bots} {
			detail = binary.AppendUvarint(detail, number)
		}
		previous = point.quarter
	}
	if lowest == combinedFormat {
		detail = binary.AppendUvarint(h.appendCells(detail), uint64(len(h.audiences)))
		for _, audience := range h.audiences {
			detail = field.AppendSized(audience.appendTo(detail), audience.visitors)
		}
	}
	for _, period := range h.periods {
		detail = field.AppendSized(period.appendTo(detail), (&counts{shares: period.traits.shares()}).appendTo(nil, format))
	}
	return detail
}

func (h *History) lowestFormat() byte {
	if len(h.cells) > 0 || len(h.audiences) > 0 {
		return combinedFormat
	}
	for _, period := range h.periods {
		for trait := range period.traits {
			if visitor.Trait(trait).Dimension() >= visitor.Campaign {
				return combinedFormat
			}
		}
	}
	return format
}

func (s span) appendTo(data []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(data, uint64(s.first)), uint64(s.last-s.first))
}

func (r *reader) span() span {
	first := quarter(r.Uvarint())
	return span{first, first + quarter(r.Uvarint())}
}

// appendCells numbers the combinations as they first appear. Only then are their traits written.
func (h *History) appendCells(data []byte) []byte {
	data = binary.AppendUvarint(data, uint64(len(h.cells)))
	numbers := map[string]int{}
	var previous quarter
	for _, cell := range h.cells {
		number, known := numbers[string(cell.traits)]
		if !known {
			number = len(numbers)
			numbers[string(cell.traits)] = number
		}
		for _, number := range []uint64{uint64(cell.quarter - previous), cell.clicks, uint64(number)} {
			data = binary.AppendUvarint(data, number)
		}
		if previous = cell.quarter; !known {
			data = field.AppendSized(data, cell.traits)
		}
	}
	return data
}

func (h *History) decode(detail []byte) error {
	in := readDetail(detail)
	var at quarter
	for left := in.Uvarint(); left > 0 && !in.Damaged; left-- {
		at += quarter(in.Uvarint())
		h.points = append(h.points, point{quarter: at, sum: sum{in.Uvarint(), in.Uvarint()}})
	}
	if in.format == combinedFormat {
		h.decodeCells(&in)
		for left := in.Uvarint(); left > 0 && !in.Damaged; left-- {
			h.audiences = append(h.audiences, audience{in.span(), in.Sized()})
		}
	}
	var decoded counts
	for in.More() {
		next := period{in.span(), breakdown{}}
		if err := decoded.decode(in.Sized(), format); err != nil {
			return err
		}
		next.traits.addShares(decoded.shares)
		h.periods = append(h.periods, next)
	}
	return in.err()
}

func (h *History) decodeCells(in *reader) {
	var dictionary [][]byte
	var at quarter
	points := h.points
	for left := in.Uvarint(); left > 0 && !in.Damaged; left-- {
		at += quarter(in.Uvarint())
		clicks, number := in.Uvarint(), in.Uvarint()
		if number == uint64(len(dictionary)) {
			dictionary = append(dictionary, in.Sized())
		}
		for len(points) > 0 && points[0].quarter < at {
			points = points[1:]
		}
		if number >= uint64(len(dictionary)) || len(points) == 0 || points[0].quarter != at {
			in.Fail()
			return
		}
		points[0].combined += clicks
		h.cells = append(h.cells, cell{at, combination{dictionary[number], clicks}})
	}
}
