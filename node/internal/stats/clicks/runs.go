package clicks

import (
	"iter"
	"slices"
	"time"
)

// Run is some visits in one quarter hour that nothing tells apart.
type Run struct {
	At     time.Time // the start of the quarter hour
	Visits uint64
	Bot    bool
	// Combined means that Traits are all that these clicks had. Of the others, no trait is known.
	Combined bool
	Traits   []byte
}

// Runs yields the visits in a range that pass a filter, newest first and always in the same order.
func (h *History) Runs(within Range, filter Filter) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		h.mergeCells()
		cells := h.cells
		for _, point := range slices.Backward(h.points.slice(within.quarters())) {
			at := point.quarter.start()
			for ; len(cells) > 0 && cells[len(cells)-1].quarter >= point.quarter; cells = cells[:len(cells)-1] {
				cell := cells[len(cells)-1]
				wanted := cell.quarter == point.quarter && (filter == nil || filter(cell.traits))
				if wanted && !yield(Run{At: at, Visits: cell.clicks, Combined: true, Traits: cell.traits}) {
					return
				}
			}
			for _, run := range []Run{{At: at, Visits: point.loose()}, {At: at, Visits: point.bots, Bot: true}} {
				if filter == nil && run.Visits > 0 && !yield(run) {
					return
				}
			}
		}
	}
}
