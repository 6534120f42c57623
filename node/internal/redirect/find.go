package redirect

import (
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
)

// match is the link that a visit means. Its texts may be parts of the request or of the target.
type match struct {
	name link.Name // the link's own, also when the visit came by an alias
	// segments, unless it is 0, is how many segments of the path named the link. The rest is forwarded.
	segments int
}

// lookUp sets target to the link that a path means, whatever its state. It goes on to a candidate only
// when those before it are known not to exist. path and raw are as for domain.Site.Candidates.
func (h *Handler) lookUp(site *domain.Site, path, raw string, now time.Time, target *resolve.Target) (match, error) {
	exact := link.Name{Domain: site.Domain, Slug: path}
	if h.config.Resolver.Cached(exact, now, target) {
		if name, found, err := h.config.Resolver.Follow(exact, now, target); err == nil && found {
			return match{name: name}, nil
		}
	}
	return h.search(site, path, raw, now, target)
}

func (h *Handler) search(site *domain.Site, path, raw string, now time.Time, target *resolve.Target) (match, error) {
	for candidate := range site.Candidates(path, raw) {
		name := candidate.Name
		found, err := h.config.Resolver.Resolve(name, now, target)
		if found {
			name, found, err = h.config.Resolver.Follow(name, now, target)
		}
		if err != nil {
			return match{}, h.failed(strings.Clone(name.Label()), err)
		}
		if found && (candidate.Segments == 0 || target.ForwardPath) {
			return match{name, candidate.Segments}, nil
		}
	}
	return match{}, errNotFound
}
