package kv

import (
	"testing"

	"github.com/slugring/slugring/kv/internal/wire"
)

// Only the primary collects often, so it must learn of a tombstone that another replica was never told to delete.
func TestRepairBringsBackATombstoneFromACopyThatWasPulledBefore(t *testing.T) {
	forgetting(t, "", func(s *script) {
		s.only("bc")
		s.drop("b", "tmp")
		s.only("ac")
		s.repair("a")
		s.fateOf(lost, func(_, to string, request *wire.Request) bool { return to == "c" && request.GetForget() != nil })
		s.forget("a")
		s.wantNoRecord("ab", "tmp")
		s.only("abc")
		s.repair("a")
		if state := s.stored("a", "tmp"); !state.Committed.Dropped {
			s.t.Errorf("a holds %+v, and c still has the tombstone", state)
		}
	})
}
