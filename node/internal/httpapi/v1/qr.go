package v1

import (
	"bytes"
	_ "embed"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"strconv"

	goqr "github.com/piglig/go-qr"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// quietZone is the margin that scanners need, in modules.
	quietZone = 4
	// The sides of a PNG, in pixels.
	minSide, defaultSide, maxSide = 128, 512, 2048
	svgModuleSide                 = 10
)

//go:embed openapi/qr.yaml
var qrOpenAPI string

type qrRoutes struct {
	links  *links.Service
	visits *redirect.Handler
}

// AddQR adds the routes. Only a link that redirects has a code, and for its owner one that has not started yet.
func AddQR(table *route.Table, service *links.Service, visits *redirect.Handler) {
	h := qrRoutes{service, visits}
	table.Add(qrOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/qr.png", Access: route.Public, Pool: route.Images, Handle: h.png},
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/qr.svg", Access: route.Public, Pool: route.Images, Handle: h.svg},
	)
}

func (h qrRoutes) find(r *route.Request) (link.Name, error) {
	site, err := h.links.Site(r.Query("domain"))
	if err != nil {
		return link.Name{}, err
	}
	sight, err := h.visits.Find(r.HTTP, site, r.Param("slug"))
	if refusal.HasCode(err, code.LinkNotFound) && r.Identify() == nil {
		if l, err := h.links.Readable(r.Context(), r.Caller, linkName(r)); err == nil {
			return l.Shown(), nil
		}
	}
	return sight.Name, err
}

func (h qrRoutes) encode(r *route.Request) (*goqr.QrCode, qrStyle, error) {
	style, err := readQRStyle(r)
	if err != nil {
		return nil, style, err
	}
	name, err := h.find(r)
	if err != nil {
		return nil, style, err
	}
	code, err := goqr.EncodeText(name.ShortURL(r.BaseURL())+style.query, goqr.Medium)
	if err != nil {
		return nil, style, refusal.BadInput("the short URL is too long for a QR code")
	}
	return code, style, nil
}

func (h qrRoutes) svg(r *route.Request) error {
	code, style, err := h.encode(r)
	if err != nil {
		return err
	}
	// The library measures an SVG's border in user units, not in modules.
	body, err := code.ToSVGBytes(goqr.NewQrCodeImgConfig(svgModuleSide, quietZone*svgModuleSide, goqr.WithOptimalSVG(),
		goqr.WithDark(style.dark), goqr.WithLight(style.light)))
	if err != nil {
		return fmt.Errorf("draw a QR code: %w", err)
	}
	return r.Send(http.StatusOK, "image/svg+xml", body)
}

func (h qrRoutes) png(r *route.Request) (err error) {
	side := defaultSide
	if given := r.Query("size"); given != "" {
		if side, err = strconv.Atoi(given); err != nil || side < minSide || side > maxSide {
			return refusal.BadInput("size is %.20q; use a whole number of pixels from %d to %d", given, minSide, maxSide)
		}
	}
	code, style, err := h.encode(r)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := png.Encode(&body, draw(code, side, style)); err != nil {
		return fmt.Errorf("draw a QR code: %w", err)
	}
	return r.Send(http.StatusOK, "image/png", body.Bytes())
}

// draw centres the code in whole pixels per module, and exceeds side only if one
// pixel each would not fit. Anyone may ask for an image, so it has two colours:
// the library's full-colour one is far dearer to encode.
func draw(code *goqr.QrCode, side int, style qrStyle) image.Image {
	modules := code.Size() + 2*quietZone
	side = max(side, modules)
	scale := side / modules
	margin := (side - code.Size()*scale) / 2
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{style.light, style.dark})
	for y := range code.Size() * scale {
		for x := range code.Size() * scale {
			if code.Module(x/scale, y/scale) {
				picture.SetColorIndex(margin+x, margin+y, 1)
			}
		}
	}
	return picture
}
