package resolve

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

// Follow takes the target that Cached or Resolve found for a name. If that is an alias, it sets target to
// the link, unless the alias leads nowhere. It returns the link's own name, which lasts until target is used again.
func (r *Resolver) Follow(name link.Name, now time.Time, target *Target) (_ link.Name, found bool, err error) {
	if target.traits&isCaseAlias != 0 {
		if name, found, err = r.hop(name, now, target); !found {
			return name, false, err
		}
	}
	if target.traits&isAlias == 0 {
		return name, true, nil
	}
	id, alias := target.ID, xxhash.Sum64String(name.Slug)
	if name, found, err = r.hop(name, now, target); !found {
		return name, false, err
	}
	return name, target.traits&isAlias == 0 && target.ID == id && (target.Deleted || target.lists(alias)), nil
}

// hop resolves the slug that the alias in target points at.
func (r *Resolver) hop(name link.Name, now time.Time, target *Target) (_ link.Name, found bool, err error) {
	if len(target.Destination) == 0 {
		return name, false, nil
	}
	target.followed = append(target.followed[:0], target.Destination...)
	name.Slug = view(target.followed)
	found, err = r.Resolve(name, now, target)
	return name, found, err
}

// readAlias is read for an alias, whose slug takes the place of a destination. A vacant one
// counts as deleted, so that it is never served from the cache.
func (t *Target) readAlias(value kv.Value) error {
	alias, err := link.DecodeAlias(value)
	if err != nil {
		return err
	}
	flags := byte(len(openings)-1)<<openingShift | flag(isDeleted, alias.Slug == "")
	t.parse(append(t.appendHead(flags, isAlias|flag(isCaseAlias, alias.OfCase), alias.ID, value.Version, 0), alias.Slug...))
	return nil
}

func appendAliases(record []byte, slugs []string) []byte {
	record = binary.AppendUvarint(record, uint64(8*len(slugs)))
	for _, slug := range slugs {
		record = binary.LittleEndian.AppendUint64(record, xxhash.Sum64String(slug))
	}
	return record
}

// HasAlias reports whether the link lists a slug.
func (t *Target) HasAlias(slug string) bool { return t.lists(xxhash.Sum64String(slug)) }

func (t *Target) lists(alias uint64) bool {
	for at := 0; at < len(t.aliases); at += 8 {
		if binary.LittleEndian.Uint64(t.aliases[at:]) == alias {
			return true
		}
	}
	return false
}
