package replica

import (
	"fmt"
	"slices"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
)

// maxResultBytes leaves room in a frame for the replies beside it.
const maxResultBytes = 8 << 20

// isOld reports whether this node is an old replica of a partition. A new one may have only part of it.
func isOld(view *disk.View, partition uint32) bool {
	return int(partition) < len(view.Table.Partitions) && slices.Contains(view.Table.Partitions[partition].Old, view.Self.ID)
}

func (r *Replica) witness(view *disk.View, call *wire.Witness) ([]*wire.Digest, error) {
	if call.GetRegistersOnly() {
		release, err := r.searches.acquire(r.ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	held := slices.DeleteFunc(slices.Clone(call.GetPartitions()), func(partition uint32) bool { return !isOld(view, partition) })
	return r.Disk.Digests(held, call.GetRegistersOnly())
}

func (r *Replica) reduce(view *disk.View, call *wire.Reduce) ([]byte, error) {
	if slices.ContainsFunc(call.GetPartitions(), func(partition uint32) bool { return !isOld(view, partition) }) {
		return nil, errNotReplica
	}
	release, err := r.searches.acquire(r.ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	result, err := r.Disk.Reduce(call.GetPartitions(), call.GetQuestion())
	if len(result) > maxResultBytes {
		return nil, fmt.Errorf("a result of %d bytes is over the limit of %d", len(result), maxResultBytes)
	}
	return result, err
}

func (r *Replica) talliesOf(view *disk.View, keys [][]byte) ([]*wire.Page, error) {
	if slices.ContainsFunc(keys, func(key []byte) bool { return !view.Holds(view.Table.Partition(string(key))) }) {
		return nil, errNotReplica
	}
	return r.Disk.TalliesOf(view, keys)
}
