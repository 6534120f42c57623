package resolve

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"google.golang.org/protobuf/encoding/protowire"
)

// Target is the part of a link that a visit needs. One that is used again and again stops allocating.
type Target struct {
	Destination  []byte // until the target is used again
	Plan         []byte // for rule.Plan.Load, or nil for a plain link; it lasts as Destination does
	Renamed      []byte // as link.Link.Renamed; it lasts as Destination does
	ID           uint64 // as link.Link.ID
	Status       uint16
	ForwardQuery bool
	ForwardPath  bool
	Deleted      bool
	// Unforwarded is for whoever adds a path to Destination, to note what that was before.
	Unforwarded [4]byte

	expiresAt  int64 // in Unix microseconds; 0 is never
	version    uint64
	freshUntil second
	basis      basis
	traits     byte
	aliases    []byte // a hash of each, in record

	record []byte // as cached
	// Room for the key that is looked up, and for the slug that an alias points at.
	key, followed []byte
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
	if link.IsAlias(value) {
		return t.readAlias(value)
	}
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
	traits := flag(forwardsPath, l.ForwardPath) | flag(hasAliases, len(l.Aliases) > 0) | flag(hasPlan, !l.IsPlain()) | flag(isRenamed, l.Renamed != "")
	record := t.appendHead(flags, traits, l.ID, l.Version, expiresAt)
	if len(l.Aliases) > 0 {
		record = appendAliases(record, l.Aliases)
	}
	if !l.IsPlain() {
		record = protowire.AppendBytes(record, l.AppendPlan(nil))
	}
	if l.Renamed != "" {
		record = protowire.AppendString(record, l.Renamed)
	}
	t.parse(append(record, l.Destination[len(openings[opening]):]...))
	return nil
}

func (t *Target) appendHead(flags, traits byte, id, version uint64, expiresAt int64) []byte {
	record := append(binary.LittleEndian.AppendUint64(append(t.record[:0], flags, 0, 0, 0, 0), id), traits)
	return binary.AppendVarint(binary.AppendUvarint(record, version), expiresAt)
}

// A record never leaves the process. It is a byte of these flags, freshUntil, the ID, a byte of traits,
// the version, the expiry, the parts that its traits name, and the destination less its opening.
const (
	twoBits       = 1<<2 - 1 // the lowest two number the status
	openingShift  = 2
	forwardsQuery = 1 << 4
	isDeleted     = 1 << 5
	basisShift    = 6
)

// The traits, which few records have.
const (
	forwardsPath = 1 << iota
	hasAliases
	isAlias
	isCaseAlias
	hasPlan
	isRenamed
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
	flags, traits, rest := record[0], record[13], record[14:]
	version, versionSize := binary.Uvarint(rest)
	expiresAt, expirySize := binary.Varint(rest[versionSize:])
	rest = rest[versionSize+expirySize:]
	if t.aliases = nil; traits&hasAliases != 0 {
		t.aliases, rest = cutSized(rest)
	}
	if t.Plan = nil; traits&hasPlan != 0 {
		t.Plan, rest = cutSized(rest)
	}
	if t.Renamed = nil; traits&isRenamed != 0 {
		t.Renamed, rest = cutSized(rest)
	}
	t.Destination = append(append(t.Destination[:0], openings[flags>>openingShift&twoBits]...), rest...)
	t.ID, t.Status = binary.LittleEndian.Uint64(record[5:]), uint16(statuses[flags&twoBits])
	t.ForwardQuery, t.ForwardPath, t.Deleted = flags&forwardsQuery != 0, traits&forwardsPath != 0, flags&isDeleted != 0
	t.expiresAt, t.version, t.traits, t.record = expiresAt, version, traits, record
	t.freshUntil, t.basis = second(binary.LittleEndian.Uint32(record[1:])), basis(flags>>basisShift)
}

// cutSized splits off a part that starts with its length.
func cutSized(record []byte) (part, rest []byte) {
	length, size := binary.Uvarint(record)
	return record[size:][:length], record[size:][length:]
}

func (t *Target) copyFrom(other *Target) { t.parse(append(t.record[:0], other.record...)) }

func (t *Target) freshen(until second, basis basis) {
	t.freshUntil, t.basis = until, basis
	t.record[0] = t.record[0]&(1<<basisShift-1) | byte(basis)<<basisShift
	binary.LittleEndian.PutUint32(t.record[1:], uint32(until))
}
