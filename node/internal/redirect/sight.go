package redirect

import (
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/valyala/fasthttp"
)

// Sight is what anyone may know of a link without visiting it.
type Sight struct {
	Name link.Name // the link's own, or the alias that was asked for
	// Destination is where the one who asks would be sent. It is empty for a link with a password or a limit.
	Destination string
	Varies      bool // other visitors may be sent elsewhere
}

// Find returns the link that a visit to path on a site means, or else why it leads nowhere.
// It counts no click and spends no visit. path is decoded and has no leading slash.
func (h *Handler) Find(request *fasthttp.RequestCtx, site *domain.Site, path string) (Sight, error) {
	var target resolve.Target
	var plan rule.Plan
	raw := link.EscapeSlug(path)
	found, err := h.find(site, path, raw, request.Time(), &target)
	if err == nil && target.HasAlias(path) {
		found.name.Slug = path
	}
	if target.Plan != nil {
		plan.Load(target.Plan)
	}
	if err == nil && h.usedUp(&plan, target.ID) {
		err = errExpired
	}
	if fallback := h.fallback(&plan, found, raw, &target, err); fallback != nil {
		return Sight{Name: found.name, Destination: string(fallback)}, nil
	}
	if err == nil && plan.Concealed() {
		return Sight{Name: found.name}, nil
	}
	if err == nil {
		err = h.choose(request, &plan, found, raw, &target)
	}
	if err != nil {
		return Sight{}, err
	}
	return Sight{Name: found.name, Destination: string(target.Destination), Varies: plan.Chooses()}, nil
}
