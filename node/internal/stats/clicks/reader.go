package clicks

import (
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store/field"
)

type reader struct {
	field.Reader
	format byte // of the detail that is being read
}

func read(data []byte) reader { return reader{Reader: field.Reader{Rest: data}} }

// readDetail starts after the format of a tally's detail.
func readDetail(detail []byte) reader {
	if len(detail) == 0 || detail[0] != format && detail[0] != combinedFormat {
		return reader{Reader: field.Reader{Damaged: true}}
	}
	return reader{field.Reader{Rest: detail[1:]}, detail[0]}
}

func (r *reader) err() error {
	if r.Damaged {
		return errDamaged
	}
	return nil
}

func (r *reader) trait() visitor.Trait {
	trait, rest, ok := visitor.CutTrait(r.Rest)
	if r.Rest = rest; !ok {
		r.Fail()
	}
	return trait
}
