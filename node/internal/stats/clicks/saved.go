package clicks

import (
	"encoding/binary"
	"errors"

	"github.com/slugring/slugring/node/internal/store/field"
)

// What a stop keeps on this node's own disk. The last node of a cluster to stop
// has no majority to deliver to. Sending a pack again after a crash is
// harmless, as no later visit is added to it.
const (
	savedPacks  = "clicks/unsent"
	savedTrends = "clicks/trends"
)

func (c *Counter) save() error {
	return errors.Join(
		c.store.SaveLocal(savedPacks, c.outbox.encodeUnsent()),
		c.store.SaveLocal(savedTrends, c.trends.encode()),
	)
}

func (c *Counter) load() error {
	for name, decode := range map[string]func([]byte) error{savedPacks: c.outbox.decodeUnsent, savedTrends: c.trends.decode} {
		saved, err := c.store.LoadLocal(name)
		if err == nil && len(saved) > 0 {
			err = decode(saved)
		}
		if err != nil {
			return err
		}
	}
	c.hasSaved = len(c.outbox.unsent) > 0
	return nil
}

// eraseSaved erases the packs of the last stop once they are delivered. Sent
// again days later, they would be refused and reported as dropped.
func (c *Counter) eraseSaved() {
	if c.hasSaved && len(c.outbox.unsent) == 0 {
		c.hasSaved = c.store.SaveLocal(savedPacks, c.outbox.encodeUnsent()) != nil
	}
}

func (o *outbox) encodeUnsent() []byte {
	saved := []byte{format}
	for pack := range o.unsent {
		for _, number := range []uint64{uint64(pack.group), uint64(pack.quarter), pack.origin, pack.visits} {
			saved = binary.AppendUvarint(saved, number)
		}
		saved = field.AppendSized(saved, pack.detail)
	}
	return saved
}

func (o *outbox) decodeUnsent(saved []byte) error {
	in := readDetail(saved)
	for in.More() {
		kept := &pack{packName: packName{group: group(in.Uvarint()), quarter: quarter(in.Uvarint())}, origin: in.Uvarint(), visits: in.Uvarint(), detail: in.Sized()}
		o.unsent[kept] = struct{}{}
		o.size += packOverhead + len(kept.detail)
	}
	return in.err()
}
