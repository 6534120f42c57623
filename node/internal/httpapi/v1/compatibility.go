package v1

import (
	_ "embed"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

//go:embed openapi/compatibility.yaml
var compatibilityOpenAPI string

// aliases are the names that other shorteners give a slug and a destination.
type aliases struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

type aliasedLink struct {
	client.Link
	aliases
}

type aliasedPublicLink struct {
	client.PublicLink
	aliases
}

func (h linkRoutes) addCompatibility(table *route.Table) {
	create := func(alwaysReuse bool) func(*route.Request) error {
		return func(r *route.Request) error {
			_, view, err := h.createFromBody(r, alwaysReuse)
			if err != nil {
				return err
			}
			return answerCreate(r, http.StatusOK, view.ShortURL, aliasedLink{view, aliases{view.Slug, view.Destination}})
		}
	}
	table.Add(compatibilityOpenAPI,
		route.Route{Method: http.MethodPost, Path: "/shorten", Access: route.Creator, Handle: create(false)},
		route.Route{Method: http.MethodPost, Path: "/api", Access: route.Creator, Handle: create(true)},
		route.Route{Method: http.MethodGet, Path: "/api", Access: route.Anyone, Handle: h.find},
		route.Route{Method: http.MethodPost, Path: "/api/v1/urls", Access: route.Creator, Handle: create(false)},
		route.Route{
			Method: http.MethodPost, Path: "/api/v1/shortlink", Access: route.Creator, Handle: create(false),
			OtherMethods: http.StatusNotImplemented,
		},
	)
}

func (h linkRoutes) find(r *route.Request) (err error) {
	var l link.Link
	switch id, url := r.Query("id"), r.Query("url"); {
	case (id == "") == (url == ""):
		err = refusal.BadInput("ask with either ?id=SLUG or ?url=DESTINATION")
	case id != "":
		l, err = h.readable(r, link.Name{Domain: r.Query("domain"), Slug: id})
	default:
		l, err = h.links.Find(r.Context(), r.Caller, links.Draft{Name: link.Name{Domain: r.Query("domain")}, Options: link.Options{Destination: url}})
	}
	if err != nil {
		return err
	}
	view := h.view(r.BaseURL(), l)
	if l.ReadableBy(r.Caller) {
		return r.JSON(http.StatusOK, aliasedLink{view, aliases{view.Slug, l.Destination}})
	}
	public := PublicView(view)
	return r.JSON(http.StatusOK, aliasedPublicLink{public, aliases{view.Slug, public.Destination}})
}
