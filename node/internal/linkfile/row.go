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

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/input"
)

var errNotUTF8 = errors.New(`the row is not UTF-8 text; save the file as UTF-8 ("CSV UTF-8" in Excel)`)

// links visits a link for each slug of a row, or one that has none.
func (r *reading) links(line int, values record) error {
	if slices.ContainsFunc(values[:], func(value string) bool { return !utf8.ValidString(value) }) {
		return r.refuse(line, errNotUTF8)
	}
	slugs, slugErr := values.slugs()
	link, err := r.link(values)
	if err = cmp.Or(slugErr, values.restriction(), err); err != nil {
		return r.visit(Row{Line: line, Link: api.BatchLink{Create: api.Create{Slug: slugs[0]}}, Problem: err})
	}
	link.Title = r.mendTitle(line, link.Title)
	for _, link.Slug = range slugs {
		if err := r.visit(Row{Line: line, Link: link}); err != nil {
			return err
		}
		link.Clicks = 0 // the total is the row's, so only its first link takes it
	}
	return nil
}

// mendTitle gives up what the server would refuse, since a link matters more than
// its title. Shorteners take titles from pages as they come.
func (r *reading) mendTitle(line int, title string) string {
	mended := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && !unicode.IsSpace(c) {
			return -1
		}
		return c
	}, title)
	if mended != title {
		r.Note(fmt.Sprintf("line %d: control characters are dropped from the title", line))
	}
	if utf8.RuneCountInString(mended) > input.MaxTitleLength {
		r.Note(fmt.Sprintf("line %d: the title is cut to %d characters", line, input.MaxTitleLength))
		return string([]rune(mended)[:input.MaxTitleLength])
	}
	return mended
}

// link returns all of a row but its slug.
func (r *reading) link(values record) (link api.BatchLink, err error) {
	link.Destination, link.Title, link.Tags = values[destination], values[title], splitTags(values[tags])
	if link.Destination == "" {
		return link, errors.New("the row has no destination")
	}
	if link.CreatedAt, err = r.DateOrder.spell(values[createdAt]); err != nil {
		return link, fmt.Errorf("creation date: %w", err)
	}
	if link.ExpiresAt, err = r.DateOrder.spell(values[expiresAt]); err != nil {
		return link, fmt.Errorf("expiry: %w", err)
	}
	if link.Clicks, err = parseCount(values[clicks]); err != nil {
		return link, fmt.Errorf("clicks: %w", err)
	}
	code, err := parseCount(values[redirectStatus])
	if err != nil {
		return link, fmt.Errorf("redirect status: %w", err)
	}
	link.RedirectStatus = int(code)
	link.ForwardQuery = !isNo(values[forwardQuery])
	if link.ForwardQuery && !isYes(values[forwardQuery]) {
		return link, fmt.Errorf("forwardQuery: %.40q is neither true nor false", values[forwardQuery])
	}
	return link, nil
}

// restriction says why importing the row would open a link that its old shortener kept shut.
func (values record) restriction() error {
	switch state := strings.ToLower(values[status]); {
	case !isNo(values[password]):
		return errors.New("it had a password, and would become public")
	case !isNo(values[banned]):
		return errors.New("it was banned, and would work again")
	case slices.Contains([]string{"banned", "blocked", "deleted", "disabled", "inactive", "deactivated"}, state):
		return fmt.Errorf("its status was %s, and it would work again", state)
	case !isNo(values[visitLimit]):
		return errors.New("it had a limit on visits, and would lose it")
	}
	return nil
}

// slugs returns at least one, which is empty if the row names none.
func (values record) slugs() (slugs []string, err error) {
	var shortLinks []string
	if given := values[slug]; strings.Contains(given, "://") {
		shortLinks = append(shortLinks, given)
	} else if given != "" {
		slugs = append(slugs, cmp.Or(strings.Trim(given, "/"), given))
	} else if values[shortLink] != "" {
		shortLinks = append(shortLinks, values[shortLink])
	}
	shortLinks = append(shortLinks, splitShortLinks(values[customLinks])...)
	for _, address := range shortLinks {
		found := slugOf(address)
		if found == "" {
			err = fmt.Errorf("the short link %.80q has no slug", address)
		} else if !slices.Contains(slugs, found) {
			slugs = append(slugs, found)
		}
	}
	if len(slugs) == 0 {
		slugs = []string{""}
	}
	return slugs, err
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

// slugOf returns the path of a short link, which may lack its scheme or be a slug already.
func slugOf(address string) string {
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = address
	}
	host, path, hasPath := strings.Cut(rest, "/")
	if !hasScheme && !strings.ContainsAny(host, ".:") && !hasPath {
		return address
	}
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return strings.Trim(path, "/")
}
