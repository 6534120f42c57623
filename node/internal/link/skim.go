package link

import (
	"encoding/binary"
	"time"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
)

// skim is Decode for a pass over millions of records. It reports whether the record is a link's, and
// reads only the fields that lists go by. It allocates nothing: the strings are data's own bytes, and
// the slices are those of the call before. So nothing of l may be kept.
func (l *Link) skim(key string, data []byte) (ok bool) {
	if l.Name, ok = NameOf(key); !ok || len(data) < 2 {
		return false
	}
	l.Deleted, l.DeletedAt, l.ExpiresAt = data[1]&isDeleted != 0, time.Time{}, time.Time{}
	l.Destination, l.Title, l.Owner, l.Team, l.Renamed = "", "", "", "", ""
	l.Tags, l.Aliases, l.MaxVisits = l.Tags[:0], l.Aliases[:0], 0
	return data[0] == format1 && l.skimFormat1(data) || data[0] == format2 && l.skimFormat2(data[2:])
}

func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func (l *Link) skimFormat1(data []byte) bool {
	r, flags := reader{rest: data}, data[1]
	r.take(3)
	l.ID = r.uint64()
	l.CreatedAt = r.time()
	l.Destination = borrow(r.sized())
	if flags&hasExpiry != 0 {
		l.ExpiresAt = r.time()
	}
	if flags&hasManageHash != 0 {
		r.take(len(l.ManageHash))
	}
	if flags&hasOwner != 0 {
		l.Owner = auth.Principal(borrow(r.sized()))
	}
	if flags&hasTitle != 0 {
		l.Title = borrow(r.sized())
	}
	for flags&hasTags != 0 && len(r.rest) > 0 {
		l.Tags = append(l.Tags, borrow(r.sized()))
	}
	return !r.failed && len(r.rest) == 0
}

// The numbers of fields in record.proto. A test holds skim to what Decode reads.
const (
	levelField       = 1
	idField          = 2
	createdAtField   = 3
	destinationField = 4
	expiresAtField   = 5
	titleField       = 6
	tagsField        = 7
	ownerField       = 10
	deletedAtField   = 13
	aliasesField     = 21
	renamedField     = 22
	teamField        = 30
	maxVisitsField   = 41
)

func (l *Link) skimFormat2(message []byte) bool {
	var level uint64
	l.ID, l.CreatedAt = 0, time.UnixMicro(0).UTC()
	for len(message) > 0 {
		field, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return false
		}
		value := message[n:]
		if n = protowire.ConsumeFieldValue(field, kind, value); n < 0 {
			return false
		}
		switch message = value[n:]; {
		case kind == protowire.BytesType:
			text, _ := protowire.ConsumeBytes(value)
			l.skimText(field, borrow(text))
		case kind == protowire.Fixed64Type:
			l.skimNumber(field, binary.LittleEndian.Uint64(value))
		case field == levelField:
			level, _ = protowire.ConsumeVarint(value)
		case field == maxVisitsField:
			l.MaxVisits, _ = protowire.ConsumeVarint(value)
		}
	}
	return uint32(level) >= 2 && uint32(level) <= kv.MaxLevel // the field has 32 bits
}

func (l *Link) skimText(field protowire.Number, text string) {
	switch field {
	case destinationField:
		l.Destination = text
	case titleField:
		l.Title = text
	case tagsField:
		l.Tags = append(l.Tags, text)
	case ownerField:
		l.Owner = auth.Principal(text)
	case aliasesField:
		l.Aliases = append(l.Aliases, text)
	case renamedField:
		l.Renamed = text
	case teamField:
		l.Team = text
	}
}

func (l *Link) skimNumber(field protowire.Number, number uint64) {
	switch field {
	case idField:
		l.ID = number
	case createdAtField:
		l.CreatedAt = time.UnixMicro(int64(number)).UTC()
	case expiresAtField:
		l.ExpiresAt = fromMicros(int64(number))
	case deletedAtField:
		l.DeletedAt = fromMicros(int64(number))
	}
}
