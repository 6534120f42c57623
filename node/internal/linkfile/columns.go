package linkfile

import (
	"slices"
	"strings"
	"unicode"
)

// field is what a column means.
type field int

const (
	destination field = iota
	slug
	shortLink
	customLinks // further short links of the same destination
	title
	tags
	createdAt
	expiresAt
	clicks
	redirectStatus
	forwardQuery
	password
	banned
	status
	visitLimit
	fieldCount
)

// aliases are the names of a field's column, in lower case and without
// punctuation. Where a file has several of them, the earliest here is used.
func (f field) aliases() []string {
	return strings.Fields([fieldCount]string{
		destination:    "destination destinationurl longurl originalurl targeturl target longlink url urls",
		slug:           "slug shortcode keyword customslug backhalf alias key source address",
		shortLink:      "shorturl shortlink bitlink link",
		customLinks:    "customlink customlinks custombitlink custombitlinks",
		title:          "title description",
		tags:           "tags tag labels",
		createdAt:      "createdat datecreated createddate creationdate created timestamp date",
		expiresAt:      "expiresat expireat expirein expires expiry expirydate expiration expirationdate validuntil metavaliduntil",
		clicks:         "clicks totalclicks visits visitcount visitscount visitssummarytotal hits engagements totalengagements",
		redirectStatus: "redirectstatus",
		forwardQuery:   "forwardquery",
		password:       "password",
		banned:         "banned",
		status:         "status",
		visitLimit:     "maxvisits metamaxvisits",
	}[f])
}

// layout holds the column of each field, or -1.
type layout [fieldCount]int

func layoutOf(names []string) layout {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = plainName(name)
	}
	var columns layout
	for f := range fieldCount {
		for _, alias := range f.aliases() {
			if columns[f] = slices.Index(plain, alias); columns[f] >= 0 {
				break
			}
		}
	}
	// These mean the slug only opposite a target. Elsewhere they are a campaign's source or a visitor's address.
	if columns.has(slug) && slices.Contains([]string{"source", "address"}, plain[columns[slug]]) && !slices.Contains(plain, "target") {
		columns[slug] = -1
	}
	return columns
}

// plainName also drops a remark in brackets, as in "Created (UTC)".
func plainName(name string) string {
	name, _, _ = strings.Cut(name, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (l layout) has(f field) bool { return l[f] >= 0 }

func (l layout) namesSlugs() bool { return l.has(slug) || l.has(shortLink) || l.has(customLinks) }

func (l layout) known() (count int) {
	for f := range fieldCount {
		if l.has(f) {
			count++
		}
	}
	return count
}

func (l layout) unused(names []string) (unused []string) {
	for column, name := range names {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(l[:], column) {
			unused = append(unused, name)
		}
	}
	return unused
}

// record is one row's text, by field.
type record [fieldCount]string

func (l layout) record(cells []string) (values record) {
	for f, column := range l {
		if column >= 0 && column < len(cells) {
			values[f] = strings.TrimFunc(cells[column], isPadding)
		}
	}
	return values
}

// isPadding takes in the NULs that fixed-width exports leave.
func isPadding(r rune) bool { return r == 0 || unicode.IsSpace(r) }
