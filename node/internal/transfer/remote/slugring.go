package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"

	"github.com/slugring/slugring/node/client"
)

// maxExactBytes bounds the memory of exactLinks.
const maxExactBytes = 256 << 20

// exactLinks is for a service that is a slugring. A dialect shows only what its original can do, so a password or a
// split would be lost unseen. These are the exported links that are more than a plain redirect, by listed.key.
type exactLinks map[uint64][]byte

// errInexact lets an import go on, and keeps it from ending in success.
var errInexact = errors.New("the service is a slugring, and a dialect does not show all that a link can do, such as its password or split")

func (a *api) exactLinks(ctx context.Context) (exactLinks, error) {
	if !a.isSlugring.Load() {
		return nil, nil
	}
	exact, size := exactLinks{}, 0
	for cursor := new(""); cursor != nil; {
		var next client.ExportPage
		err := a.do(ctx, call{path: "/api/v1/export", query: url.Values{"cursor": {*cursor}}, header: http.Header{"Authorization": {"Bearer " + a.Token}}}, &next)
		if refused(err) {
			return exact, fmt.Errorf("%w; check the links, or let its own API be read: %w", errInexact, err)
		} else if err != nil {
			return nil, err
		}
		for _, l := range next.Links {
			if isPlain(l) {
				continue
			}
			text, _ := json.Marshal(l) // the API's types always marshal
			if size += len(text); size > maxExactBytes {
				return nil, fmt.Errorf("the service is a slugring with too many links that the API of %s cannot show; move them with slugring export", a.name())
			}
			exact[listed{host: l.Domain, slug: l.Slug}.key()] = text
		}
		cursor = next.NextCursor
	}
	return exact, nil
}

func isPlain(l client.ExportedLink) bool {
	return l.RedirectStatus == http.StatusFound && l.ExpiresAt == nil && !l.ForwardQuery && !l.ForwardPath && !l.HasPassword &&
		len(l.Aliases) == 0 && reflect.ValueOf(l.Behaviour).IsZero()
}

// replace returns a link's export if there is one, and otherwise what its dialect gave.
func (e exactLinks) replace(l listed, given []byte) []byte {
	var members object
	if json.Unmarshal(e[l.key()], &members) != nil {
		return given
	}
	delete(members, "team")          // of another cluster
	text, _ := json.Marshal(members) // it was JSON before
	return text
}
