package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/record"
)

// formatAlias starts an alias's record, which goes on as format 2 does but with a record.Alias.
const formatAlias = 'a'

// ErrAlias is what Decode returns for a register that holds an Alias.
var ErrAlias = errors.New("the slug is an alias")

// Alias is a record under a slug's key that points at another slug of the same domain. It needs level 2.
type Alias struct {
	// Slug is where it points. An alias with none is vacant, and a visit takes it for an unused slug.
	Slug string
	// OfCase marks the lower-case form of a mixed-case slug, which points at whatever has that slug.
	// It is vacant once two slugs share that form.
	OfCase bool

	// Any other alias leads to the link with this ID, and only while that link lists it. It is
	// written before the link is, so that of two links that want it only one can list it.
	ID         uint64
	Version    uint64 // of the link, when the alias was written
	ReservedAt time.Time
}

// Encode returns the alias's record.
func (a Alias) Encode() []byte {
	r := record.Alias{Level: 2, Slug: a.Slug, OfCase: a.OfCase, Id: a.ID, Version: a.Version, ReservedAt: micros(a.ReservedAt)}
	data := make([]byte, 2+r.SizeVT())
	if data[0] = formatAlias; a.Slug == "" {
		data[1] = isDeleted // so that one replica's word is not enough: a link may have taken its place
	}
	_, _ = r.MarshalToSizedBufferVT(data[2:]) // it cannot fail with room for all
	return data
}

// IsAlias reports whether a register under a link's key holds an alias.
func IsAlias(value kv.Value) bool { return len(value.Data) > 1 && value.Data[0] == formatAlias }

// DecodeAlias returns the alias in a register for which IsAlias holds.
func DecodeAlias(value kv.Value) (Alias, error) {
	var r record.Alias
	if !IsAlias(value) || r.UnmarshalVT(value.Data[2:]) != nil || r.Level < 2 {
		return Alias{}, ErrCorrupt
	}
	if r.Level > kv.MaxLevel {
		return Alias{}, fmt.Errorf("%w: it needs level %d, and this build supports %d", ErrTooNew, r.Level, kv.MaxLevel)
	}
	return Alias{Slug: r.Slug, OfCase: r.OfCase, ID: r.Id, Version: r.Version, ReservedAt: fromMicros(r.ReservedAt)}, nil
}

// HasAlias reports whether the link lists a slug.
func (l *Link) HasAlias(slug string) bool { return slices.Contains(l.Aliases, slug) }

// DropAlias takes a slug off the link's list. If the link was shown under it, it is shown under its own again.
func (l *Link) DropAlias(slug string) {
	if l.Renamed == slug {
		l.Renamed = ""
	}
	l.Aliases = slices.DeleteFunc(slices.Clone(l.Aliases), func(alias string) bool { return alias == slug || alias == l.Slug && l.Renamed == "" })
}

// Shown returns the name that users know the link by. A rename changes it, and leaves the link in its register.
func (l *Link) Shown() Name { return Name{Domain: l.Domain, Slug: cmp.Or(l.Renamed, l.Slug)} }

// OtherSlugs returns the slugs that lead to the link, but for the one that it is shown under.
func (l *Link) OtherSlugs() []string {
	return slices.DeleteFunc(slices.Clone(l.Aliases), func(alias string) bool { return alias == l.Renamed })
}
