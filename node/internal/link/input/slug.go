package input

import (
	"strings"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"golang.org/x/text/unicode/norm"
)

const (
	maxSlugLength = 100 // in code points
	// maxTypedSlugBytes leaves room for a slug that NFC has yet to shorten.
	maxTypedSlugBytes = 16 * maxSlugLength
	slugPunctuation   = "$-_.+!*,()"
)

// Slug returns a custom slug, trimmed and in NFC.
func Slug(given string) (string, error) {
	slug := trim(given)
	if len(slug) <= maxTypedSlugBytes {
		slug = norm.NFC.String(slug)
	}
	switch length := utf8.RuneCountInString(slug); {
	case slug == "":
		return "", refuse(code.SlugEmpty, "the slug is empty")
	case length > maxSlugLength:
		return "", refuse(code.SlugTooLong, "the slug has %d characters, and the limit is %d", length, maxSlugLength).Over(length, maxSlugLength)
	case onlyDots(slug):
		return "", refuse(code.SlugReserved, "the slug %s is only dots, which browsers take for a directory", refusal.Quoted(slug)).About(slug)
	case Reserved(slug):
		return "", refuse(code.SlugReserved, "the slug %s is reserved for one of this service's own paths", refusal.Quoted(slug)).About(slug)
	}
	if stray, found := strayCharacter(slug); found {
		return "", refuse(code.SlugCharacter, "the slug cannot hold %q (%U): use letters, digits, emoji and $ - _ . + ! * , ( )", stray, stray).About(string(stray))
	}
	return slug, nil
}

// isSlug reports whether Slug would accept text that is in NFC, unchanged.
func isSlug(text string) bool {
	if onlyDots(text) || Reserved(text) || utf8.RuneCountInString(text) > maxSlugLength {
		return false
	}
	_, found := strayCharacter(text)
	return !found
}

func onlyDots(slug string) bool { return strings.Trim(slug, ".") == "" }

// Reserved reports whether slug is one of the service's own paths, or one that
// browsers and crawlers ask for unbidden. A generated slug can be one too.
func Reserved(slug string) bool {
	switch slug {
	case "api", "shorten", "healthz", "readyz", "metrics", "debug", "openapi.json",
		"app", "assets", "index.html", "manifest.webmanifest",
		"favicon.ico", "favicon.svg", "apple-touch-icon.png", "apple-touch-icon-precomposed.png",
		"robots.txt", "sitemap.xml", ".well-known":
		return true
	}
	return false
}
