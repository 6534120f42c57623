package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link/record"
)

// A record starts with its format and a byte of flags. Format 2 has one flag, isDeleted, and then a record.Link.
// A link that format 1 can hold is always written in it: it is smaller, and the first release reads it.
const (
	format1 = 1
	format2 = 2
)

var (
	// ErrCorrupt means that bytes are not a link's record.
	ErrCorrupt = errors.New("corrupt link record")
	// ErrTooNew means that a later release wrote the record, with a meaning that this one would miss.
	ErrTooNew = errors.New("a later release wrote this link; upgrade this node")
)

// putAdditions and takeAdditions copy the fields that format 1 lacks. A new field needs a line in each.
func (l *Link) putAdditions(r *record.Link) {
	r.ForwardPath, r.Aliases, r.Renamed = l.ForwardPath, l.Aliases, l.Renamed
	r.Team, r.DeletedBy = l.Team, string(l.DeletedBy)
	r.Revision, r.EditedAt, r.EditedBy, r.EditAction = l.Edit.Revision, micros(l.Edit.At), string(l.Edit.By), string(l.Edit.Action)
	r.DeletedAt, r.Purged, r.Pointer = micros(l.DeletedAt), l.Purged, []byte(l.Pointer)
	putBehaviour(r, &l.Behaviour)
}

func (l *Link) takeAdditions(r *record.Link) {
	l.Team, l.DeletedBy = r.Team, auth.Principal(r.DeletedBy)
	l.Edit = Change{Revision: r.Revision, At: fromMicros(r.EditedAt), By: auth.Principal(r.EditedBy), Action: Action(r.EditAction)}
	l.DeletedAt, l.Purged, l.Pointer = fromMicros(r.DeletedAt), r.Purged, string(r.Pointer)
	l.ForwardPath, l.Aliases, l.Renamed = r.ForwardPath, r.Aliases, r.Renamed
	l.Behaviour = behaviourOf(r)
}

// Level returns the lowest level of a cluster that may store the link.
func (l *Link) Level() int {
	var additions record.Link
	if l.putAdditions(&additions); additions.SizeVT() == 0 && len(l.unknown) == 0 {
		return 1
	}
	return 2
}

// Encode returns the link's record, with any fields that Decode met and did not know.
func (l *Link) Encode() []byte {
	level := l.Level()
	if level == 1 {
		return l.encodeFormat1()
	}
	r := record.Link{
		Level: uint32(level), Id: l.ID, CreatedAt: l.CreatedAt.UnixMicro(), Destination: l.Destination, ExpiresAt: micros(l.ExpiresAt),
		Title: l.Title, Tags: l.Tags, ForwardQuery: l.ForwardQuery, Owner: string(l.Owner), Shared: l.Shared,
	}
	if l.RedirectStatus != DefaultStatus {
		r.RedirectStatus = uint32(l.RedirectStatus)
	}
	if l.ManageHash != (auth.ManageHash{}) {
		r.ManageHash = l.ManageHash[:]
	}
	l.putAdditions(&r)
	data := make([]byte, 2+r.SizeVT(), 2+r.SizeVT()+len(l.unknown))
	data[0], data[1] = format2, l.flags()&isDeleted
	_, _ = r.MarshalToSizedBufferVT(data[2:]) // it cannot fail with room for all
	return append(data, l.unknown...)
}

// Decode returns the link that a name's register holds. It keeps none of value's bytes.
func Decode(name Name, value kv.Value) (l Link, err error) {
	switch data := value.Data; {
	case len(data) < 2:
		err = ErrCorrupt
	case data[0] == format1:
		l, err = decodeFormat1(data)
	case data[0] == format2:
		l, err = decodeFormat2(data)
	case data[0] == formatAlias:
		err = ErrAlias
	default:
		err = fmt.Errorf("%w: it has format %d and this version reads up to %d; upgrade this node", ErrCorrupt, data[0], format2)
	}
	if err != nil {
		return Link{}, err
	}
	l.Name, l.Version = name, value.Version
	return l, nil
}

func decodeFormat2(data []byte) (Link, error) {
	var r record.Link
	if err := r.UnmarshalVT(data[2:]); err != nil || r.Level < 2 || !wellFormed(data[2:]) {
		return Link{}, ErrCorrupt
	}
	if r.Level > kv.MaxLevel {
		return Link{}, fmt.Errorf("%w: it needs level %d, and this build supports %d", ErrTooNew, r.Level, kv.MaxLevel)
	}
	l := Link{
		ID: r.Id, CreatedAt: time.UnixMicro(r.CreatedAt).UTC(), Owner: auth.Principal(r.Owner), Shared: r.Shared, Deleted: data[1]&isDeleted != 0,
		Options: Options{
			Destination: r.Destination, ExpiresAt: fromMicros(r.ExpiresAt), Title: r.Title, Tags: r.Tags,
			RedirectStatus: cmp.Or(int(r.RedirectStatus), DefaultStatus), ForwardQuery: r.ForwardQuery,
		},
		unknown: r.ProtoReflect().GetUnknown(),
	}
	if !slices.Contains(RedirectStatuses(), l.RedirectStatus) || copy(l.ManageHash[:], r.ManageHash) != len(r.ManageHash) {
		return Link{}, ErrCorrupt
	}
	l.takeAdditions(&r)
	return l, nil
}

// wellFormed refuses the damage that UnmarshalVT lets through and skim does not. Such a link would redirect, and no search would find it.
func wellFormed(message []byte) bool {
	for len(message) > 0 {
		_, _, size := protowire.ConsumeField(message)
		if size < 0 {
			return false
		}
		message = message[size:]
	}
	return true
}

// LevelOf returns the level that a record names, which may be above this build's. One that names none is of level 1.
func LevelOf(data []byte) int {
	if len(data) < 2 || data[0] != format2 && data[0] != formatAlias {
		return 1
	}
	var r record.Link
	_ = r.UnmarshalVT(data[2:]) // the level comes first, so damage after it does not hide it
	return max(2, int(r.Level))
}

// IsLive reports whether a register holds a link that is not deleted.
func IsLive(value kv.Value) bool { return len(value.Data) > 1 && value.Data[1]&isDeleted == 0 }

// micros stores the start of 1970 as a microsecond later, since 0 means no time.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return cmp.Or(t.UnixMicro(), 1)
}

func fromMicros(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
