package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/slugring/slugring/node/internal/link/input"
)

// slugs returns at least one, which is empty if the row names none.
func (values record) slugs() (slugs []string, err error) {
	var shortLinks []string
	switch given := values.get(slug); {
	case strings.Contains(given, "://"):
		shortLinks = append(shortLinks, given)
	case given != "":
		slugs = append(slugs, percentDecoded(cmp.Or(strings.Trim(given, "/"), given)))
	case values.get(shortLink) != "":
		shortLinks = append(shortLinks, values.get(shortLink))
	}
	shortLinks = append(shortLinks, splitShortLinks(values.get(customLinks))...)
	for _, address := range shortLinks {
		if _, found := splitShortLink(address); found == "" {
			err = fmt.Errorf("the short link %.80q has no slug", address)
		} else if !slices.Contains(slugs, found) {
			slugs = append(slugs, found)
		}
	}
	switch {
	case len(slugs) == 0:
		return []string{""}, err
	case slugs[0] == values.source.rootKey:
		return slugs, errors.New("it is the redirect of the bare domain, and has no slug")
	}
	return slugs, err
}

// domain tells apart the rows that an old service kept under one slug.
func (values record) domain() string {
	if values.source.verbatim { // a cluster names its links after whichever node was asked
		return strings.ToLower(values.get(domain))
	}
	for _, f := range []field{shortLink, slug} {
		if address := values.get(f); strings.Contains(address, "/") {
			if host, _ := splitShortLink(address); host != "" {
				return strings.ToLower(host)
			}
		}
	}
	if values.has(domain) {
		return cmp.Or(strings.ToLower(values.get(domain)), "the default domain")
	}
	return ""
}

// customHost returns the host of the further short link that has a slug.
func (values record) customHost(slug string) string {
	for _, address := range splitShortLinks(values.get(customLinks)) {
		if host, found := splitShortLink(address); found == slug {
			return strings.ToLower(host)
		}
	}
	return ""
}

// splitAliases splits at no comma that a slug could hold, so only at one before a space.
func splitAliases(cell string) (aliases []string) {
	if array, isArray := parseArray(cell); isArray || cell == "" {
		return array
	}
	return strings.FieldsFunc(strings.ReplaceAll(cell, ", ", " "), func(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == ';' })
}

// statedBasePath returns what a row's short link has before its slug, with the last slash.
func (values record) statedBasePath(slug string) string {
	_, path := splitShortLink(values.get(shortLink))
	if prefix, found := strings.CutSuffix(path, slug); found && strings.HasSuffix(prefix, "/") {
		return prefix
	}
	return ""
}

// splitShortLinks splits at a comma only before another address, since a slug may hold one.
func splitShortLinks(cell string) (addresses []string) {
	if array, isArray := parseArray(cell); isArray {
		return array
	}
	if isNothing(cell) {
		return nil
	}
	for word := range strings.FieldsFuncSeq(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == ';' }) {
		for i, part := range strings.Split(strings.TrimSuffix(word, ","), ",") {
			if i == 0 || strings.Contains(part, "/") {
				addresses = append(addresses, part)
			} else {
				addresses[len(addresses)-1] += "," + part
			}
		}
	}
	return addresses
}

// splitShortLink returns the host and the decoded path of a short link, which may lack its scheme or be a slug already.
func splitShortLink(address string) (host, slug string) {
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = address
	}
	host, path, hasPath := strings.Cut(rest, "/")
	isHost := hasScheme || strings.ContainsAny(host, ".:") || hasPath && (host == "go" || host == "localhost")
	if !isHost {
		return "", percentDecoded(strings.Trim(address, "/"))
	}
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	return host, percentDecoded(strings.Trim(path, "/"))
}

// percentDecoded is never wrong, since no slug can hold a %. Text that was
// encoded twice, or not from UTF-8, stays as it is, and the server refuses it.
func percentDecoded(slug string) string {
	if decoded, err := url.PathUnescape(slug); err == nil && utf8.ValidString(decoded) && !strings.Contains(decoded, "%") {
		return decoded
	}
	return slug
}

// punycodeDecoded returns the slug that was typed, where a service stored it as xn--…
func punycodeDecoded(slug string) string {
	if !strings.Contains(slug, "xn--") {
		return slug
	}
	decoded, err := idna.Punycode.ToUnicode(slug)
	if err != nil {
		return slug
	}
	// Much that only begins with xn-- decodes too, but to characters that no slug has.
	if _, err := input.Slug(decoded); err != nil {
		return slug
	}
	return decoded
}
