package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// maxUpdated bounds the memory of updates, to about 100 MiB.
const maxUpdated = 4_000_000

// updates leaves out the rows that could change a link in a way that nobody meant. It has the line of each name so far, by its hash.
type updates map[uint64]uint32

func (u updates) admit(row *linkfile.Row, domainWasGiven bool) error {
	name, named := nameOf(*row)
	if usable := named && row.Problem == nil; !usable {
		return nil
	}
	key := xxhash.Sum64String(name.Domain + "/" + name.Slug)
	switch first, repeated := u[key]; {
	case row.OwnDomain && row.Link.Domain == "" && !domainWasGiven:
		row.Problem = fmt.Errorf("its domain %.80q is not registered, and the default domain's link with this slug may be another one", row.Domain)
	case row.Altered:
		row.Problem = errors.New("an update takes a row whole or not at all, and " + strings.Join(row.Notes, "; "))
	case repeated:
		row.Problem = fmt.Errorf("line %d has this slug too, and only that row counts", first)
	case len(u) == maxUpdated:
		return fmt.Errorf("an update takes at most %d links; split the file", maxUpdated)
	default:
		u[key], row.Link.Keep = uint32(row.Line), row.Kept()
	}
	return nil
}
