// Package arena is the memory of the link cache: a map of a fixed size in bytes
// that forgets its oldest entries. An entry costs 2 bytes or so and a slot of 8, and
// the collector has nothing to scan. That holds about twice the links of a general
// cache, and a miss costs more than all the rest of a redirect. It imports nothing of this module.
package arena

import (
	"encoding/binary"
	"hash/maphash"
	"math"

	"github.com/puzpuzpuz/xsync/v4"
)

const (
	minShardBytes = 1 << 20
	maxShards     = 256
	// There is a slot for this many bytes of ring, which is less than a usual entry takes.
	bytesPerSlot = 64
	slotBytes    = 8
	// sampledBuckets is 1 MiB of the index, and puts an estimate of the entries within about 1%.
	sampledBuckets = 8192
)

// Arena is safe for concurrent use. Its memory becomes resident as it fills.
type Arena struct {
	seed   maphash.Seed
	shards []shard
}

// shard writes entries one after another round a ring. Nothing is ever evicted:
// an entry is gone once the ring has gone round, or a newer one has taken its slot.
type shard struct {
	// mu guards all that follows. Its readers mark a slot of their processor's own, where those of a
	// sync.RWMutex would all write one word, and the visits to a viral link would queue for it.
	mu   *xsync.RBMutex
	ring []byte
	end  uint64 // the position of the next entry; positions only grow
	// The index grows as it fills. A few entries spread over all its pages would each miss the TLB.
	buckets []bucket
}

// bucket is two lines of the processor's cache. With one, full buckets push out a twentieth of what the ring still holds.
type bucket [16]slot

// slot is an entry's position, above 16 bits of its key's hash. Position 0 is long gone.
type slot uint64

func (s slot) position() uint64 { return uint64(s >> 16) }

// New returns an arena that takes size bytes, a few KiB at least.
func New(size uint64) *Arena {
	a := &Arena{seed: maphash.MakeSeed(), shards: make([]shard, min(max(size/minShardBytes, 1), maxShards))}
	slots := size / uint64(len(a.shards)) / (bytesPerSlot + slotBytes)
	for i := range a.shards {
		ring := make([]byte, slots*bytesPerSlot)
		a.shards[i] = shard{mu: xsync.NewRBMutex(), ring: ring, end: uint64(len(ring)) + 1, buckets: make([]bucket, 1)}
	}
	return a
}

// locate returns a key's shard and hash. The hash's lowest 16 bits are the tag, and its highest 32 choose the bucket.
func (a *Arena) locate(key string) (*shard, uint64) {
	hash := maphash.String(a.seed, key)
	return &a.shards[(hash>>16&math.MaxUint16)*uint64(len(a.shards))>>16], hash
}

func (s *shard) bucket(hash uint64) *bucket { return &s.buckets[(hash>>32)*uint64(len(s.buckets))>>32] }

// Get appends a key's value to into.
func (a *Arena) Get(into []byte, key string) (_ []byte, found bool) {
	s, hash := a.locate(key)
	defer s.mu.RUnlock(s.mu.RLock())
	held, value := s.find(hash, key)
	return append(into, value...), held != nil
}

// Set replaces a key's value. One that takes over a quarter of a shard only removes the old.
func (a *Arena) Set(key string, value []byte) {
	s, hash := a.locate(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	held, old := s.find(hash, key)
	eighth := uint64(len(s.ring)) / 8
	if held != nil {
		// An entry that is about to go is written anew, so one that is set often stays. Doing
		// that sooner would leave dead copies that push the others out.
		if len(old) == len(value) && s.end-held.position() < 7*eighth {
			copy(old, value)
			return
		}
		*held = 0
	}
	head := binary.AppendUvarint(make([]byte, 0, 2*binary.MaxVarintLen64), uint64(len(key)))
	head = binary.AppendUvarint(head, uint64(len(value)))
	if uint64(len(head)+len(key)+len(value)) <= 2*eighth {
		if s.holds(*s.bucket(hash).oldest()) {
			s.grow(a.seed)
		}
		*s.bucket(hash).oldest() = slot(s.write(head, key, value)<<16) | slot(uint16(hash))
	}
}

// Clear removes every entry.
func (a *Arena) Clear() {
	for i := range a.shards {
		s := &a.shards[i]
		s.mu.Lock()
		clear(s.buckets)
		s.mu.Unlock()
	}
}

// grow doubles the index, up to its share of the shard.
func (s *shard) grow(seed maphash.Seed) {
	old, limit := s.buckets, len(s.ring)/bytesPerSlot/len(bucket{})
	if len(old) >= limit {
		return
	}
	s.buckets = make([]bucket, min(2*len(old), limit))
	for i := range old {
		for _, entry := range old[i] {
			if s.holds(entry) {
				key, _ := s.read(entry)
				*s.bucket(maphash.Bytes(seed, key)).oldest() = entry
			}
		}
	}
}

func (s *shard) holds(entry slot) bool { return s.end-entry.position() <= uint64(len(s.ring)) }

func (s *shard) find(hash uint64, key string) (held *slot, value []byte) {
	bucket := s.bucket(hash)
	for i := range bucket {
		if uint16(bucket[i]) != uint16(hash) || !s.holds(bucket[i]) {
			continue
		}
		if heldKey, value := s.read(bucket[i]); string(heldKey) == key {
			return &bucket[i], value
		}
	}
	return nil, nil
}

func (s *shard) read(held slot) (key, value []byte) {
	entry := s.ring[held.position()%uint64(len(s.ring)):]
	keyLength, first := binary.Uvarint(entry)
	valueLength, second := binary.Uvarint(entry[first:])
	entry = entry[first+second:]
	return entry[:keyLength], entry[keyLength:][:valueLength]
}

func (s *shard) write(head []byte, key string, value []byte) (position uint64) {
	size, length := uint64(len(head)+len(key)+len(value)), uint64(len(s.ring))
	if left := length - s.end%length; left < size {
		s.end += left // an entry lies in one piece
	}
	position = s.end
	s.end += size
	entry := s.ring[position%length:]
	entry = entry[copy(entry, head):]
	copy(entry[copy(entry, key):], value)
	return position
}

func (b *bucket) oldest() *slot {
	oldest := &b[0]
	for i := range b {
		if b[i] < *oldest {
			oldest = &b[i]
		}
	}
	return oldest
}

// Size returns how many entries there are, and how much of the rings has been written.
// In a large index it estimates the entries from a sample.
func (a *Arena) Size() (entries, bytes uint64) {
	for i := range a.shards {
		s := &a.shards[i]
		reader := s.mu.RLock()
		bytes += min(s.end-uint64(len(s.ring))-1, uint64(len(s.ring)))
		sample, held := s.buckets[:min(len(s.buckets), sampledBuckets/len(a.shards))], uint64(0)
		for _, bucket := range sample {
			for _, entry := range bucket {
				if s.holds(entry) {
					held++
				}
			}
		}
		entries += held * uint64(len(s.buckets)) / uint64(len(sample))
		s.mu.RUnlock(reader)
	}
	return entries, bytes
}
