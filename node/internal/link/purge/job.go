package purge

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	jobFormat   = 1
	maxKeyDraws = 256
)

var errCorruptJob = errors.New("corrupt purge job")

// newJobKey returns a key under the first link's ID. The rest is random, so that two jobs never share a register.
// It prefers a key whose primary is this node, which knows while a slow job is still being worked on.
func (p *Purger) newJobKey(first link.Link) (key string) {
	for range maxKeyDraws {
		key = store.PurgeJobs.Key(string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, first.ID), rand.Uint64())))
		if p.store.Owns(key) {
			break
		}
	}
	return key
}

// encodeJob returns a job's record: its format, and then each link's key, version and record.
func encodeJob(links []link.Link) []byte {
	data := []byte{jobFormat}
	for _, l := range links {
		data = protowire.AppendString(data, l.Key())
		data = protowire.AppendVarint(data, l.Version)
		data = protowire.AppendBytes(data, l.Encode())
	}
	return data
}

func decodeJob(data []byte) (links []link.Link, _ error) {
	if len(data) == 0 || data[0] != jobFormat {
		return nil, errCorruptJob
	}
	for data = data[1:]; len(data) > 0; {
		key, a := protowire.ConsumeString(data)
		version, b := protowire.ConsumeVarint(data[max(0, a):])
		record, c := protowire.ConsumeBytes(data[max(0, a)+max(0, b):])
		name, ok := link.NameOf(key)
		if min(a, b, c) < 0 || !ok {
			return nil, errCorruptJob
		}
		l, err := link.Decode(name, kv.Value{Version: version, Data: record})
		if err != nil {
			return nil, err
		}
		links, data = append(links, l), data[a+b+c:]
	}
	return links, nil
}
