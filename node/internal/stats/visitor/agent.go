package visitor

import (
	"slices"
	"strings"

	"github.com/mileusna/useragent"
)

// agent packs a browser, a system and a device, each as its place in a list
// below. The places are stored, so the lists only ever grow at their ends.
type agent uint16

const (
	botAgent      agent = 1<<16 - 1
	maxAgentBytes       = 512 // all that is read of a User-Agent

	browserShift = 8
	systemShift  = 3
)

var (
	browsers = []string{
		"", "Chrome", "Safari", "Firefox", "Edge", "Opera", "Opera Mini", "Samsung Browser", "Android Browser", "IE",
		"Vivaldi", "Amazon Silk", "Falkon", "Nintendo Browser", "Yandex Browser", "Huawei Browser", "curl", "Wget", "HTTPie",
		"Facebook App", "Instagram App", "TikTok App", "Miui Browser", "UC Browser", "DuckDuckGo",
	}
	systems = []string{"", "Windows", "macOS", "Linux", "Android", "iOS", "ChromeOS", "FreeBSD", "OpenBSD"}
	devices = []string{"", "Desktop", "Mobile", "Tablet", "TV"}

	// These are programs, but it is people who run them.
	terminalClients = []string{"curl", "Wget", "HTTPie"}
	// The parser has no name for these browsers, or another than the stored one.
	browserTokens = []struct{ token, name string }{
		{"Silk/", "Amazon Silk"}, {"YaBrowser/", "Yandex Browser"}, {"NintendoBrowser/", "Nintendo Browser"}, {"UCBrowser/", "UC Browser"},
		{"Ddg/", "DuckDuckGo"}, {"DuckDuckGo/", "DuckDuckGo"}, {"OPT/", "Opera"}, {"Trident/", "IE"}, {"MSIE ", "IE"},
	}
	televisionMarks = []string{"smart-tv", "smarttv", "hbbtv", "android tv", "googletv", "appletv", "bravia", "crkey", "; aft"}
)

func parseAgent(header string) agent {
	if product, _, _ := strings.Cut(header, "/"); slices.Contains(terminalClients, product) {
		return place(browsers, product) << browserShift
	}
	lower := strings.ToLower(header)
	if isBot(lower) {
		return botAgent
	}
	parsed := useragent.Parse(header)
	return browserOf(&parsed)<<browserShift | systemOf(&parsed)<<systemShift | place(devices, deviceOf(&parsed, lower))
}

func browserOf(parsed *useragent.UserAgent) agent {
	for _, browser := range browserTokens {
		if strings.Contains(parsed.String, browser.token) {
			return place(browsers, browser.name)
		}
	}
	known := place(browsers, parsed.Name)
	if known == 0 && strings.Contains(parsed.String, " Chrome/") {
		return place(browsers, "Chrome") // some app's view of a page
	}
	return known
}

func systemOf(parsed *useragent.UserAgent) agent {
	if strings.Contains(parsed.String, "OpenBSD") { // which the parser does not know
		return place(systems, "OpenBSD")
	}
	return place(systems, parsed.OS)
}

func deviceOf(parsed *useragent.UserAgent, lower string) string {
	switch {
	case containsAny(lower, televisionMarks):
		return "TV"
	// Android's browsers say "Mobile" on a phone, and nothing on a tablet.
	case parsed.Tablet, parsed.IsAndroid() && !strings.Contains(lower, "mobi") && !parsed.IsOperaMini():
		return "Tablet"
	case parsed.Mobile:
		return "Mobile"
	case parsed.Desktop, strings.Contains(lower, "(x11"):
		return "Desktop"
	}
	return ""
}

func place(names []string, name string) agent {
	return agent(max(0, slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })))
}

// AgentNames reads the value of an Agent trait. A name that is not known is "".
func AgentNames(value []byte) (browser, system, device string) {
	if len(value) != 2 {
		return "", "", ""
	}
	name := func(names []string, place byte) string {
		if int(place) >= len(names) {
			return "" // written by a newer build
		}
		return names[place]
	}
	return name(browsers, value[0]), name(systems, value[1]>>systemShift), name(devices, value[1]%(1<<systemShift))
}
