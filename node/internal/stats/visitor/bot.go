package visitor

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// New crawlers appear faster than any list of their names grows, so an agent is judged by
// its form. A browser names its rendering engine. A program either sends its own name alone,
// or adds to a browser's agent what it does or where its operator can be reached.
var (
	browserMarks = []string{
		"applewebkit", "gecko", "goanna", "trident/", "msie ", "chrome/", "safari/", "firefox/", "opera", "konqueror",
		// Text browsers, and those of feature phones.
		"lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "ucbrowser", "ucweb", "midp", "netfront",
	}
	programMarks = []string{
		"crawl", "spider", "preview", "externalhit", "fetch", "scan", "scrap", "check", "monitor", "uptime", "synthetic",
		"validat", "verif", "audit", "analyz", "inspect", "index", "archiv", "feed", "render", "screenshot", "thumb", "favicon",
		"http:", "https:", "www.",
		// Browsers that a program drives.
		"headless", "phantomjs", "puppeteer", "playwright", "selenium", "jsdom", "wkhtml", "lighthouse", "ptst", "gtmetrix",
		"google-", "-google", "googlemessages",
	}
	// With "compatible" a program says that it is not the browser that it has named. Only these browsers say it too.
	compatibleBrowsers = []string{"msie ", "konqueror"}

	// Browsers write versions and package names with dots, too.
	operatorAddress = regexp.MustCompile(`@[a-z][\w-]*\.[a-z]|\.(com|org|io)([ /;)]|$)`)
	bareMozilla     = regexp.MustCompile(`^mozilla/[\d.]+$`)
)

// isBot takes a User-Agent in lower case.
func isBot(header string) bool {
	switch {
	case containsAny(header, programMarks), operatorAddress.MatchString(header):
		return true
	case strings.Count(header, "bot") > strings.Count(header, "cubot"): // a maker of phones
		return true
	case strings.Contains(header, "compatible"):
		return !containsAny(header, compatibleBrowsers)
	case containsAny(header, browserMarks):
		return false
	}
	// An agent that is masked, garbled or cut short names no browser, but no program either.
	return !bareMozilla.MatchString(header) && !strings.ContainsRune(header, utf8.RuneError) && len(header) < maxAgentBytes
}

func containsAny(text string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}
