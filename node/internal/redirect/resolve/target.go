package resolve

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

// Target is the part of a link that a visit needs. One that is used again and again stops allocating.
type Target struct {
	Destination  []byte // until the target is used again
	ID           uint64 // as link.Link.ID
	Status       uint16
	ForwardQuery bool
	Deleted      bool

	expiresAt  int64 // in Unix microseconds; 0 is never
	version    uint64
	freshUntil second
	basis      basis

	record []byte // as cached
}

// basis is why an entry is fresh, and decides whether it can stay so without a read.
type basis byte

const (
	unconfirmed basis = iota
	// ownCopy is at least as new as this node's own copy, whose every change is noticed.
	ownCopy
	// lookedUp is what the replicas held freshFor before freshUntil.
	lookedUp
)

// Lifetime returns how long the link has left, up to limit. It has expired if that is not positive.
func (t *Target) Lifetime(now time.Time, limit time.Duration) time.Duration {
	if t.expiresAt == 0 {
		return limit
	}
	return min(limit, time.UnixMicro(t.expiresAt).Sub(now))
}

// read makes t the stale target of a register's value.
func (t *Target) read(value kv.Value) error {
	l, err := link.Decode(link.Name{}, value)
	if err != nil {
		return err
	}
	var expiresAt int64
	if !l.ExpiresAt.IsZero() {
		expiresAt = max(1, l.ExpiresAt.UnixMicro())
	}
	opening := slices.IndexFunc(openings[:], func(opening string) bool { return strings.HasPrefix(l.Destination, opening) })
	flags := byte(slices.Index(statuses, l.RedirectStatus)) | byte(opening)<<openingShift |
		flag(forwardsQuery, l.ForwardQuery) | flag(isDeleted, l.Deleted)
	record := append(t.record[:0], flags, 0, 0, 0, 0)
	record = binary.LittleEndian.AppendUint64(record, l.ID)
	record = binary.AppendVarint(binary.AppendUvarint(record, l.Version), expiresAt)
	t.parse(append(record, l.Destination[len(openings[opening]):]...))
	return nil
}

// A record never leaves the process. It is a byte of these flags, freshUntil, the
// ID, the version, the expiry and the destination less its opening.
const (
	twoBits       = 1<<2 - 1 // the lowest two number the status
	openingShift  = 2
	forwardsQuery = 1 << 4
	isDeleted     = 1 << 5
	basisShift    = 6
)

var (
	statuses = link.RedirectStatuses()
	// Leaving these out fits a twelfth more links in the cache.
	openings = [...]string{"https://www.", "https://", "http://", ""}
)

func flag(bit byte, set bool) byte {
	if set {
		return bit
	}
	return 0
}

func (t *Target) parse(record []byte) {
	flags, rest := record[0], record[13:]
	version, versionSize := binary.Uvarint(rest)
	expiresAt, expirySize := binary.Varint(rest[versionSize:])
	destination := append(t.Destination[:0], openings[flags>>openingShift&twoBits]...)
	*t = Target{
		Destination: append(destination, rest[versionSize+expirySize:]...), ID: binary.LittleEndian.Uint64(record[5:]),
		Status:       uint16(statuses[flags&twoBits]),
		ForwardQuery: flags&forwardsQuery != 0, Deleted: flags&isDeleted != 0, basis: basis(flags >> basisShift),
		expiresAt: expiresAt, version: version, freshUntil: second(binary.LittleEndian.Uint32(record[1:])), record: record,
	}
}

func (t *Target) copyFrom(other *Target) { t.parse(append(t.record[:0], other.record...)) }

func (t *Target) freshen(until second, basis basis) {
	t.freshUntil, t.basis = until, basis
	t.record[0] = t.record[0]&(1<<basisShift-1) | byte(basis)<<basisShift
	binary.LittleEndian.PutUint32(t.record[1:], uint32(until))
}
