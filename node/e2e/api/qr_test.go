package api_test

import (
	"image/color"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// The SVG needs a renderer, so the web app's browser test decodes it.
func TestPNG(t *testing.T) {
	node := testcluster.Start(t, 1, "--base-url=https://s.example.com").Nodes[0]

	for _, c := range []struct {
		name, slug, query string
		side              int
	}{
		{"generated", "", "", 512},
		{"smallest", "Sale(2030)!", "?size=128", 128},
		{"source and colours", "poster", "?src=qr&color=%231a2b3c&background=fed", 512},
		{"largest", "größe", "?size=2048", 2048},
		{"longest slug", strings.Repeat("🎉", 100), "?size=777", 777},
	} {
		t.Run(c.name, func(t *testing.T) {
			link := node.Create("", client.Create{Destination: "https://example.com/", Slug: c.slug})
			answer := node.Do(testcluster.Request{Path: client.LinkPath(link.Slug) + "/qr.png" + c.query})
			picture, err := png.Decode(strings.NewReader(answer.Body))
			if err != nil {
				t.Fatalf("status %d: %v", answer.Status, err)
			}
			if size := picture.Bounds().Size(); size.X != c.side || size.Y != c.side {
				t.Errorf("the image is %v, want sides of %d", size, c.side)
			}
			bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
			if err != nil {
				t.Fatal(err)
			}
			// The detector for photographs misses a few sound codes, and slugs are random.
			decoded, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
			if strings.Contains(c.query, "src") {
				link.ShortURL += "?src=qr"
				if corner := color.NRGBAModel.Convert(picture.At(0, 0)); corner != (color.NRGBA{0xff, 0xee, 0xdd, 0xff}) {
					t.Errorf("the background is %v", corner)
				}
			}
			if err != nil || decoded.GetText() != link.ShortURL {
				t.Errorf("decoded %v, %v; want %s", decoded, err, link.ShortURL)
			}
		})
	}

	t.Run("refusals", func(t *testing.T) {
		node.Create("", client.Create{Destination: "https://example.com/", Slug: "live"})
		gone := node.Create("", client.Create{Destination: "https://example.com/", Slug: "gone"})
		node.Do(testcluster.Request{Method: http.MethodDelete, Path: client.LinkPath("gone"), Token: gone.ManageToken})
		for path, want := range map[string]int{
			"unknown/qr.png": 404, "unknown/qr.svg": 404, "gone/qr.png": 410, "gone/qr.svg": 410,
			"live/qr.png?size=127": 400, "live/qr.png?size=2049": 400, "live/qr.png?size=big": 400,
			"live/qr.png?color=red": 400, "live/qr.svg?color=ffff00": 400, "live/qr.svg?color=fff&background=000": 400, "live/qr.svg?background=transparent": 200,
		} {
			if answer := node.Do(testcluster.Request{Path: "/api/v1/links/" + path}); answer.Status != want {
				t.Errorf("%s: status %d, want %d", path, answer.Status, want)
			}
		}
	})
}
