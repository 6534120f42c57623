package visitor

import (
	"slices"
	"strings"

	useragent "github.com/medama-io/go-useragent"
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
	}
	systems = []string{"", "Windows", "macOS", "Linux", "Android", "iOS", "ChromeOS", "FreeBSD", "OpenBSD"}
	devices = []string{"", "Desktop", "Mobile", "Tablet", "TV"}

	// The parser calls these bots, but it is people who run them.
	terminalClients = []string{"curl", "Wget", "HTTPie"}
	// Crawlers and previewers that begin with a browser's name give themselves away by one of these.
	botMarks = []string{"bot/", "crawl", "spider", "preview", "externalhit", "http://", "https://", "google-", "lighthouse"}
)

func parseAgent(header string) agent {
	if product, _, _ := strings.Cut(header, "/"); slices.Contains(terminalClients, product) {
		return place(browsers, product) << browserShift
	}
	lower := strings.ToLower(header)
	if header == "" || slices.ContainsFunc(botMarks, func(mark string) bool { return strings.Contains(lower, mark) }) {
		return botAgent
	}
	// NewParser builds its 5 MiB of tables once, so a node with no visitors does without them.
	parsed := useragent.NewParser().Parse(header)
	if parsed.IsBot() {
		return botAgent
	}
	return place(browsers, parsed.Browser().String())<<browserShift |
		place(systems, parsed.OS().String())<<systemShift |
		place(devices, parsed.Device().String())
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
