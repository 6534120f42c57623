package input

import (
	"regexp"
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

// MaxSegments is the most segments, with a slash between each two, that a slug may have.
const MaxSegments = 8

// Slug returns a custom slug of the default domain, trimmed and in NFC.
func Slug(given string) (string, error) { return SlugOn("", given) }

// SlugOn is Slug for any domain. A registered one has none of the service's paths, so it reserves fewer words.
func SlugOn(domain, given string) (string, error) {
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
	case reservedOn(domain, slug):
		return "", refuse(code.SlugReserved, "the slug %s is reserved for one of this service's own paths", refusal.Quoted(slug)).About(slug)
	}
	if stray, found := strayCharacter(slug); found {
		return "", refuse(code.SlugCharacter, "the slug cannot hold %q (%U): use letters, digits, emoji and $ - _ . + ! * , ( ), with / between segments", stray, stray).About(string(stray))
	}
	if !hasSegments(slug) {
		return "", refuse(code.SlugSegments, "the slug %s must be 1 to %d segments with one / between them, none empty or only dots, such as de/katalog",
			refusal.Quoted(slug), MaxSegments).WithValues(code.Values{Limit: MaxSegments}).About(slug)
	}
	return slug, nil
}

// isSlug reports whether SlugOn would accept text that is in NFC, unchanged.
func isSlug(domain, text string) bool {
	if reservedOn(domain, text) || utf8.RuneCountInString(text) > maxSlugLength || !hasSegments(text) {
		return false
	}
	_, found := strayCharacter(text)
	return !found
}

func hasSegments(slug string) bool {
	for segment := range strings.SplitSeq(slug, "/") {
		if onlyDots(segment) {
			return false
		}
	}
	return strings.Count(slug, "/") < MaxSegments
}

// The paths of Shlink's API below rest, which is itself a legal slug.
var (
	shlinkHealth = regexp.MustCompile(`^(v[123]/)?health$`)
	shlinkRoutes = regexp.MustCompile(`^v[123]/(short-urls|tags|domains|visits|mercure-info)(/|$)`)
)

func reservedOn(domain, slug string) bool {
	root, below, _ := strings.Cut(slug, "/")
	if root == "rest" && (shlinkHealth.MatchString(below) || domain == "" && shlinkRoutes.MatchString(below)) {
		return true
	}
	if domain == "" {
		return Reserved(root)
	}
	return AskedUnbidden(root)
}

func onlyDots(slug string) bool { return strings.Trim(slug, ".") == "" }

// Reserved reports whether slug is one of the service's own paths, or one that
// browsers and crawlers ask for unbidden. A generated slug can be one too.
func Reserved(slug string) bool {
	switch slug {
	case "api", "shorten", "healthz", "readyz", "metrics", "debug", "openapi.json", "app", "assets", "index.html":
		return true
	}
	return AskedUnbidden(slug)
}

// AskedUnbidden reports the first segment of a path that browsers and crawlers ask every site for.
func AskedUnbidden(root string) bool {
	switch root {
	case "manifest.webmanifest", "favicon.ico", "favicon.svg", "apple-touch-icon.png", "apple-touch-icon-precomposed.png",
		"robots.txt", "sitemap.xml", ".well-known":
		return true
	}
	return false
}
