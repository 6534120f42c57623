package v1

import (
	"cmp"
	"encoding/hex"
	"image/color"
	"math"
	"net/url"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// minContrast is the ratio that WCAG asks of graphics.
	minContrast = 3
	// maxSourceLength is as much as statistics keep of a source.
	maxSourceLength = 63
)

// qrStyle is what a request asks of a QR code besides its size.
type qrStyle struct {
	dark, light color.NRGBA
	query       string // to follow the short link, with its question mark
}

func readQRStyle(r *route.Request) (style qrStyle, err error) {
	if style.dark, err = readColour("color", cmp.Or(r.Query("color"), "000000")); err != nil {
		return style, err
	}
	if background := cmp.Or(r.Query("background"), "ffffff"); strings.EqualFold(background, "transparent") {
		style.light = color.NRGBA{R: 0xff, G: 0xff, B: 0xff} // it is judged as on white paper
	} else if style.light, err = readColour("background", background); err != nil {
		return style, err
	}
	if (luminance(style.light)+0.05)/(luminance(style.dark)+0.05) < minContrast {
		return style, refusal.InField("color", refusal.BadInput("many scanners would miss this code; choose a color that is much darker than the background").
			WithCode(code.QRContrast))
	}
	source, err := input.Line("src", r.Query("src"), maxSourceLength, code.BadRequest)
	if source != "" {
		style.query = "?src=" + url.QueryEscape(source)
	}
	return style, refusal.InField("src", err)
}

// readColour reads a colour as CSS writes it in hexadecimal, with or without its #.
func readColour(parameter, given string) (color.NRGBA, error) {
	digits := []byte(strings.TrimPrefix(strings.TrimSpace(given), "#"))
	if len(digits) == 3 {
		digits = []byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]}
	}
	rgb, err := hex.DecodeString(string(digits))
	if err != nil || len(rgb) != 3 {
		return color.NRGBA{}, refusal.InField(parameter, refusal.BadInput("%s is %s; use six hexadecimal digits, such as 1a2b3c", parameter, refusal.Quoted(given)))
	}
	return color.NRGBA{R: rgb[0], G: rgb[1], B: rgb[2], A: 0xff}, nil
}

// luminance is WCAG's relative luminance.
func luminance(c color.NRGBA) float64 {
	linear := func(channel uint8) float64 {
		share := float64(channel) / 0xff
		if share <= 0.04045 {
			return share / 12.92
		}
		return math.Pow((share+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B)
}
