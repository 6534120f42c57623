package redirect

import (
	"errors"
	"strings"

	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/valyala/fasthttp"
)

// pixelSuffix, after a short link, asks for Shlink's tracking pixel. A link that has or forwards that path comes first.
const pixelSuffix = "/track"

// pixel is a GIF of one transparent point.
var pixel = []byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff" +
	"!\xf9\x04\x01\x00\x00\x00\x00" + ",\x00\x00\x00\x00\x01\x00\x01\x00\x00" + "\x02\x02D\x01\x00;")

func asksForPixel(request *fasthttp.RequestCtx) bool {
	return !request.IsPost() && strings.HasSuffix(view(request.Path()[1:]), pixelSuffix)
}

// servePixel counts a click of a live link, and spends none of its visits. The picture is sent whatever
// the link's state, since a broken one in someone's mail would tell them nothing.
func (h *Handler) servePixel(request *fasthttp.RequestCtx, site *domain.Site, raw string, target *resolve.Target) {
	path := strings.TrimSuffix(view(request.Path()[1:]), pixelSuffix)
	found, err := h.find(site, path, strings.TrimSuffix(raw, pixelSuffix), request.Time(), target)
	switch {
	case request.IsHead(), visitor.IsPrefetch(&request.Request.Header):
	case err == nil:
		h.config.Recorder.Record(request, found.name, view(target.Renamed), target.ID, destinationID(target))
	case errors.Is(err, errNotFound):
		h.config.Recorder.RecordMiss(request, site.Domain)
	}
	request.SetContentType("image/gif")
	request.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	request.Response.SetBodyRaw(pixel)
}
