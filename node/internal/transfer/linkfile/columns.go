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
	domain
	title
	tags
	createdAt
	expiresAt
	clicks
	redirectStatus
	forwardQuery
	team
	forwardPath
	moreSlugs
	queryMode
	fallback
	redirectRules
	variants
	iosTarget
	androidTarget
	desktopTarget
	countryTargets
	cardTitle
	cardDescription
	cardImage
	startsAt
	maxVisits
	visitsLeft
	password
	passwordHash
	hasPassword
	fieldCount
)

// aliases are the names of a field's column, in lower case and without
// punctuation. Where a file has several of them, the earliest here is used.
func (f field) aliases() string {
	return [fieldCount]string{
		destination: "destination destinationurl longurl originalurl targeturl target longlink url urls long",
		slug:        "slug shortcode keyword customslug backhalf alias key source address short",
		shortLink:   "shorturl shortlink bitlink link",
		customLinks: "customlink customlinks custombitlink custombitlinks",
		domain:      "domain domainid",
		title:       "title description",
		tags:        "tags tag labels",
		createdAt:   "createdat datecreated createddate creationdate created timestamp date",
		expiresAt: "expiresat expireat expirein expires expireson expiredat expiry expiryat expirydate expirytime " +
			"expiration expirationat expirationdate expirationtime validuntil metavaliduntil validto",
		clicks: "clicks totalclicks clickcount visitssummarynonbots visits visitcount visitscount visitssummarytotal " +
			"hits engagements totalengagements",
		redirectStatus: "redirectstatus",
		forwardQuery:   "forwardquery",
		team:           "team",
		forwardPath:    "forwardpath",
		moreSlugs:      "aliases",

		queryMode:       "querymode",
		fallback:        "fallbackurl fallback expiredurl",
		redirectRules:   "rules redirectrulesredirectrules redirectrules",
		variants:        "split testvariants",
		iosTarget:       "ios iosurl iphoneurl devicelongurlsios",
		androidTarget:   "android androidurl devicelongurlsandroid",
		desktopTarget:   "devicelongurlsdesktop",
		countryTargets:  "geo",
		cardTitle:       "cardtitle",
		cardDescription: "carddescription",
		cardImage:       "cardimageurl cardimage",
		startsAt:        "startsat validsince metavalidsince validfrom activefrom notbefore startat startdate starttime",
		maxVisits:       "maxvisits metamaxvisits visitlimit maxclicks clicklimit clickslimit",
		visitsLeft:      "visitsleft",
		password:        "password passcode",
		passwordHash:    "passwordhash",
		hasPassword:     "haspassword passwordprotected protected isprotected",
	}[f]
}

// shuts reports whether a field can keep a link shut. Every column of such a field is read, since one that was passed over could open the link.
func (f field) shuts() bool {
	return f == expiresAt || f == startsAt || f == maxVisits || f == password || f == hasPassword
}

// layout is what the names of a table's columns, or of a JSON row's members, say of its cells.
type layout struct {
	names, plain []string
	fromJSON     bool              // so true and false are no text
	columns      [fieldCount][]int // best first
	checks       []boundCheck
	source       source
	omitted      []string // as in Row
}

func layoutOf(names []string) *layout {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = plainName(name)
	}
	l := &layout{names: names, plain: plain, checks: bindChecks(plain), source: sourceOf(plain)}
	for f := range fieldCount {
		if l.columns[f] = columnsNamed(plain, f.aliases()); l.has(f) && !f.shuts() {
			l.columns[f] = l.columns[f][:1]
		}
	}
	// Elsewhere these are a campaign's source, a visitor's address and a longitude.
	l.needPartner(plain, slug, "source address", "target")
	l.needPartner(plain, slug, "short", "long")
	l.needPartner(plain, destination, "long", "short")
	// In other files, a team is not one of this cluster's.
	l.needPartner(plain, team, "team", "redirectstatus")
	l.omitted = l.omittedFields()
	return l
}

// columnsNamed returns the columns that have one of the aliases, in the aliases' order.
func columnsNamed(plain []string, aliases string) (columns []int) {
	for alias := range strings.FieldsSeq(aliases) {
		for column, name := range plain {
			if name == alias {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// needPartner drops a field that was found under one of the aliases, unless a column is named partner.
func (l *layout) needPartner(plain []string, f field, aliases, partner string) {
	if l.has(f) && slices.Contains(strings.Fields(aliases), plain[l.columns[f][0]]) && !slices.Contains(plain, partner) {
		l.columns[f] = nil
	}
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

func (l *layout) has(f field) bool { return len(l.columns[f]) > 0 }

func (l *layout) namesSlugs() bool { return l.has(slug) || l.has(shortLink) || l.has(customLinks) }

// known counts the columns that are read.
func (l *layout) known() (count int) {
	for column := range l.names {
		if l.reads(column) {
			count++
		}
	}
	return count
}

func (l *layout) reads(column int) bool {
	if outer, _, isMember := strings.Cut(l.names[column], "."); isMember && outer == "geo" {
		return true
	}
	if l.plain[column] == shlinkAllVisits && l.has(maxVisits) {
		return true
	}
	return slices.ContainsFunc(l.columns[:], func(columns []int) bool { return slices.Contains(columns, column) }) ||
		slices.ContainsFunc(l.checks, func(c boundCheck) bool { return c.closes != nil && slices.Contains(c.columns, column) })
}

func (l *layout) omittedFields() (omitted []string) {
	for f, name := range [fieldCount]string{
		title: "title", tags: "tags", expiresAt: "expiresAt", redirectStatus: "redirectStatus", forwardQuery: "forwardQuery", team: "team",
		forwardPath: "forwardPath", moreSlugs: "aliases",
		queryMode: "queryMode", fallback: "fallbackUrl", variants: "split", cardTitle: "card", startsAt: "startsAt", maxVisits: "maxVisits",
	} {
		implied := field(f) == forwardQuery && l.source.forwardsQueries
		if name != "" && !l.has(field(f)) && !implied {
			omitted = append(omitted, name)
		}
	}
	if !slices.ContainsFunc([]field{redirectRules, iosTarget, androidTarget, desktopTarget, countryTargets}, l.has) {
		omitted = append(omitted, "rules")
	}
	if !l.has(password) && !l.has(passwordHash) {
		omitted = append(omitted, "hasPassword")
	}
	return omitted
}
