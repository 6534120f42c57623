package link

import (
	"encoding/binary"
	"net/http"
	"slices"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"google.golang.org/protobuf/encoding/protowire"
)

// A record of format 1 is its format, a byte of flags, a byte that numbers the redirect
// status, the ID, the creation time and the destination, and then only the
// fields that the flags name, in the order of the flags.
const (
	hasExpiry = 1 << iota
	hasManageHash
	hasOwner
	hasTitle
	hasTags
	forwardsQuery
	isShared
	isDeleted
)

// RedirectStatuses returns the statuses that a link may have. A record holds an index into them.
func RedirectStatuses() []int {
	return []int{http.StatusFound, http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}
}

func (l *Link) encodeFormat1() []byte {
	status := max(0, slices.Index(RedirectStatuses(), l.RedirectStatus))
	flags := l.flags()
	data := make([]byte, 0, 64+len(l.Destination)+len(l.Title))
	data = append(data, format1, flags, byte(status))
	data = binary.BigEndian.AppendUint64(data, l.ID)
	data = appendTime(data, l.CreatedAt)
	data = protowire.AppendString(data, l.Destination)
	if flags&hasExpiry != 0 {
		data = appendTime(data, l.ExpiresAt)
	}
	if flags&hasManageHash != 0 {
		data = append(data, l.ManageHash[:]...)
	}
	if flags&hasOwner != 0 {
		data = protowire.AppendString(data, string(l.Owner))
	}
	if flags&hasTitle != 0 {
		data = protowire.AppendString(data, l.Title)
	}
	for _, tag := range l.Tags {
		data = protowire.AppendString(data, tag)
	}
	return data
}

func (l *Link) flags() byte {
	flag := func(bit byte, set bool) byte {
		if set {
			return bit
		}
		return 0
	}
	return flag(hasExpiry, !l.ExpiresAt.IsZero()) | flag(hasManageHash, l.ManageHash != auth.ManageHash{}) |
		flag(hasOwner, l.Owner != auth.Anonymous) | flag(hasTitle, l.Title != "") | flag(hasTags, len(l.Tags) > 0) |
		flag(forwardsQuery, l.ForwardQuery) | flag(isShared, l.Shared) | flag(isDeleted, l.Deleted)
}

func appendTime(data []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint64(data, uint64(t.UnixMicro()))
}

func decodeFormat1(data []byte) (Link, error) {
	r := reader{rest: data}
	head := r.take(3)
	flags, statuses := head[1], RedirectStatuses()
	if int(head[2]) >= len(statuses) {
		return Link{}, ErrCorrupt
	}
	l := Link{
		Options: Options{RedirectStatus: statuses[head[2]], ForwardQuery: flags&forwardsQuery != 0},
		Shared:  flags&isShared != 0, Deleted: flags&isDeleted != 0,
	}
	l.ID = r.uint64()
	l.CreatedAt = r.time()
	l.Destination = r.string()
	if flags&hasExpiry != 0 {
		l.ExpiresAt = r.time()
	}
	if flags&hasManageHash != 0 {
		l.ManageHash = auth.ManageHash(r.take(len(l.ManageHash)))
	}
	if flags&hasOwner != 0 {
		l.Owner = auth.Principal(r.string())
	}
	if flags&hasTitle != 0 {
		l.Title = r.string()
	}
	for flags&hasTags != 0 && len(r.rest) > 0 {
		l.Tags = append(l.Tags, r.string())
	}
	if r.failed || len(r.rest) > 0 {
		return Link{}, ErrCorrupt
	}
	return l, nil
}

// reader yields zeros once it has run out, so that Decode checks only at the end.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) take(n int) []byte {
	if len(r.rest) < n {
		*r = reader{failed: true}
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) uint64() uint64 { return binary.BigEndian.Uint64(r.take(8)) }

func (r *reader) time() time.Time { return time.UnixMicro(int64(r.uint64())).UTC() }

func (r *reader) string() string { return string(r.sized()) }

func (r *reader) sized() []byte {
	text, n := protowire.ConsumeBytes(r.rest)
	if n < 0 {
		*r = reader{failed: true}
		return nil
	}
	r.rest = r.rest[n:]
	return text
}
