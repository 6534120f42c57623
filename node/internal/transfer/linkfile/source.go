package linkfile

import (
	"slices"
	"strings"
)

// source is what the service that wrote a file does, and the file does not say.
type source struct {
	// signatures are sets of plain column names. A file that has all of one set is this source's.
	signatures []string
	// caveat is noted once for the file.
	caveat          string
	forwardsQueries bool   // unless a row says otherwise
	verbatim        bool   // a title of NULL is a title
	punycode        bool   // a slug that begins with xn-- is encoded
	basePath        bool   // slugs are cut from short links, which may lie under a path such as /go/
	rootKey         string // stands in place of a slug for the redirect of the bare domain
	plainPasswords  bool   // whatever stands in the password column is one
	templates       bool   // a destination may be a Go template, and links forward paths
	replacesQueries bool   // a visitor's parameter takes the place of the destination's
}

// sourceOf recognises a service by its columns, which are given as plain names.
func sourceOf(plain []string) source {
	matches := func(signature string) bool {
		return !slices.ContainsFunc(strings.Fields(signature), func(name string) bool { return !slices.Contains(plain, name) })
	}
	for _, known := range knownSources() {
		if slices.ContainsFunc(known.signatures, matches) {
			return known
		}
	}
	return source{punycode: true}
}

// knownSources are in the order to try them.
func knownSources() []source {
	const overrule = " A forwardQuery column of false turns that off"
	return []source{
		{ // slugring
			signatures: []string{"slug shorturl destination redirectstatus"},
			verbatim:   true,
		},
		{ // Shlink's API
			signatures:      []string{"shortcode longurl datecreated", "shortcode longurl visitssummary", "shortcode longurl meta"},
			forwardsQueries: true, replacesQueries: true,
		},
		{ // Shlink's web client
			signatures:      []string{"shorturl longurl visits", "shortcode longurl visits", "shortcode shorturl longurl"},
			forwardsQueries: true, replacesQueries: true, basePath: true,
			caveat: "Shlink's CSV cannot show start times, expiries, visit limits or redirect rules, so links that had them come in open, " +
				"and its visits include bots; the JSON of Shlink's API has all of these. Links forward queries, as Shlink's do by default." + overrule,
		},
		{ // Dub's API
			signatures:      []string{"key url domain", "key url shortlink"},
			forwardsQueries: true, plainPasswords: true, punycode: true, rootKey: "_root",
		},
		{ // Bitly's CSV, whose other columns resemble Dub's
			signatures: []string{"engagements", "customlink"},
		},
		{ // Dub's CSV
			signatures:      []string{"shortlink destinationurl"},
			forwardsQueries: true, punycode: true, rootKey: "_root",
			caveat: "Dub's CSV cannot show passwords, expiries, disabled links or targeting, so links that had them come in open to everyone; " +
				"the JSON of Dub's API has all of these. Links forward queries, as Dub's do." + overrule,
		},
		{ // YOURLS's API
			signatures: []string{"shorturl url timestamp ip"},
			basePath:   true,
		},
		{ // golink
			signatures:      []string{"short long lastedit"},
			forwardsQueries: true, templates: true,
			caveat: "golink ignored hyphens in names, so go/on-call found oncall, and here it does not; give a link an alias for each spelling that is in use",
		},
	}
}
