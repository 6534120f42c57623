package collection

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/field"
)

// A bucket is the unit in which copies are compared, pulled and saved.
const bucketCount = 256

var errDamaged = errors.New("the records are damaged")

// copied is this node's copy of a register: its data, or a tombstone.
type copied struct {
	version   uint64
	data      []byte // nil in a tombstone
	deletedAt uint64 // of a tombstone, in Unix seconds
}

func copyOf(value kv.Value) copied {
	if len(value.Data) == 0 {
		return tombstone(value.Version)
	}
	return copied{version: value.Version, data: bytes.Clone(value.Data)}
}

// tombstone stands for the deletion of a version and of all before it.
func tombstone(version uint64) copied {
	return copied{version: version, deletedAt: uint64(time.Now().Unix())}
}

func (c copied) replaces(old copied) bool {
	return c.version > old.version || c.version == old.version && c.data == nil && old.data != nil
}

// fingerprint is a copy's part in its bucket's digest. A tombstone has none, so that members can forget theirs one by one.
func (c copied) fingerprint(key string) uint64 {
	if c.data == nil {
		return 0
	}
	return xxhash.Sum64(binary.BigEndian.AppendUint64([]byte(key), c.version))
}

func (c copied) appendTo(message []byte, key string) []byte {
	message = binary.AppendUvarint(field.AppendSized(message, key), c.version)
	return binary.AppendUvarint(field.AppendSized(message, c.data), c.deletedAt)
}

type bucket struct {
	copies     map[string]copied // by key
	digest     uint64
	tombstones int
	unsaved    bool
}

func (b *bucket) appendTo(message []byte) []byte {
	for key, held := range b.copies {
		message = held.appendTo(message, key)
	}
	return message
}

// copies is this node's copy of every collection's registers.
type copies struct {
	cluster *kv.Store
	saving  sync.Mutex // held while buckets are written, so that an older one cannot overwrite a newer

	mu       sync.Mutex
	buckets  [bucketCount]bucket
	watchers map[*store.Kind]func(name string, data []byte)
}

func savedName(bucket int) string { return fmt.Sprintf("collections/%02x", bucket) }

func bucketOf(key string) int { return int(xxhash.Sum64String(key) % bucketCount) }

func loadCopies(cluster *kv.Store) (*copies, error) {
	c := &copies{cluster: cluster, watchers: map[*store.Kind]func(string, []byte){}}
	for i := range c.buckets {
		c.buckets[i].copies = map[string]copied{}
	}
	for i := range c.buckets {
		saved, err := cluster.LoadLocal(savedName(i))
		if err == nil {
			err = c.adoptAll(saved)
		}
		if err != nil {
			return nil, fmt.Errorf("load %s: %w", savedName(i), err)
		}
		c.buckets[i].unsaved = false
	}
	return c, nil
}

// watch tells show of every record of a kind, now and as it changes. show runs under the lock.
func (c *copies) watch(kind *store.Kind, show func(name string, data []byte)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[kind] = show
	for i := range c.buckets {
		for key, held := range c.buckets[i].copies {
			if name, ok := kind.Cut(key); ok {
				show(name, held.data)
			}
		}
	}
}

func (c *copies) get(key string) copied {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.buckets[bucketOf(key)].copies[key]
}

// adopt keeps a committed state of a register, unless the copy is as new.
func (c *copies) adopt(key string, next copied) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := &c.buckets[bucketOf(key)]
	old, held := b.copies[key]
	if !next.replaces(old) {
		return
	}
	if held && old.data == nil {
		b.tombstones--
	}
	if next.data == nil {
		b.tombstones++
	}
	b.copies[key], b.unsaved = next, true
	b.digest += next.fingerprint(key) - old.fingerprint(key)
	if kind := store.KindOf(key); c.watchers[kind] != nil {
		c.watchers[kind](key[len(kind.Prefix):], next.data)
	}
}

// adoptAll adopts the copies that appendTo wrote.
func (c *copies) adoptAll(message []byte) error {
	for fields := (field.Reader{Rest: message}); fields.More(); {
		key, next := string(fields.Sized()), copied{version: fields.Uvarint()}
		if data := fields.Sized(); len(data) > 0 {
			next.data = bytes.Clone(data)
		}
		if next.deletedAt = fields.Uvarint(); fields.Damaged {
			return errDamaged
		}
		c.adopt(key, next)
	}
	return nil
}

func (c *copies) digests() (each [bucketCount]uint64, sum uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.buckets {
		each[i] = c.buckets[i].digest
		sum += each[i]
	}
	return each, sum
}

// appendIfOther appends a bucket's copies, unless it has that digest.
func (c *copies) appendIfOther(message []byte, bucket int, digest uint64) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buckets[bucket].digest == digest {
		return message
	}
	return c.buckets[bucket].appendTo(message)
}

// liveKeys returns the keys that have data.
func (c *copies) liveKeys() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	keys := map[string]bool{}
	for i := range c.buckets {
		for key, held := range c.buckets[i].copies {
			if held.data != nil {
				keys[key] = true
			}
		}
	}
	return keys
}

// forgetTombstones removes those that were made before a time.
func (c *copies) forgetTombstones(before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.buckets {
		b := &c.buckets[i]
		if b.tombstones == 0 {
			continue
		}
		had := len(b.copies)
		maps.DeleteFunc(b.copies, func(_ string, held copied) bool { return held.data == nil && int64(held.deletedAt) < before.Unix() })
		if forgotten := had - len(b.copies); forgotten > 0 {
			b.tombstones, b.unsaved = b.tombstones-forgotten, true
		}
	}
}

// save returns once all that was adopted before the call is on disk.
func (c *copies) save() error {
	c.saving.Lock()
	defer c.saving.Unlock()
	var writes errgroup.Group // in parallel, so that they share an fsync
	for i := range c.buckets {
		if data, unsaved := c.takeUnsaved(i); unsaved {
			writes.Go(func() error {
				err := c.cluster.SaveLocal(savedName(i), data)
				if err != nil {
					c.mu.Lock()
					defer c.mu.Unlock()
					c.buckets[i].unsaved = true
				}
				return err
			})
		}
	}
	return writes.Wait()
}

func (c *copies) takeUnsaved(bucket int) (data []byte, unsaved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := &c.buckets[bucket]
	if !b.unsaved {
		return nil, false
	}
	b.unsaved = false
	return b.appendTo([]byte{}), true
}
