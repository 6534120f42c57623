package mirror

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/slugring/slugring/kv"
)

// Stage is the first byte of a register. Above level 1, it rises as the document is moved to another place.
type Stage byte

// The stages, in order.
const (
	InUse   Stage = iota + 1 // the only one that the first release reads
	Sealed                   // the document is final, and is being copied
	Moved                    // its copy is in use
	Emptied                  // and it is gone
)

// ErrSealed is how Update refuses a document that is no longer InUse.
var ErrSealed = errors.New("the document has been sealed")

// StageOf returns the stage of a register's data, which is empty if it has no value.
func StageOf(data []byte) Stage {
	if len(data) == 0 {
		return InUse
	}
	return Stage(data[0])
}

// Stage returns the stage of the copy in memory.
func (m *Mirror[T]) Stage() Stage { return StageOf(m.value().Data) }

// HasMoved reports whether the register had reached Moved before the call.
func (m *Mirror[T]) HasMoved(ctx context.Context) (bool, error) {
	_, err := m.Read(ctx)
	return m.Stage() >= Moved, err
}

// Advance takes the register to a stage, unless it is there or beyond.
func (m *Mirror[T]) Advance(ctx context.Context, to Stage) error {
	value, err := m.store.Update(ctx, m.key, func(current kv.Value) ([]byte, error) {
		switch {
		case StageOf(current.Data) >= to:
			return nil, errOutdated
		case to == Emptied || current.Version == 0:
			return append([]byte{byte(to)}, "null"...), nil
		}
		return slices.Concat([]byte{byte(to)}, current.Data[1:]), nil
	})
	if errors.Is(err, errOutdated) {
		err = nil
	}
	return cmp.Or(err, m.adopt(value))
}
