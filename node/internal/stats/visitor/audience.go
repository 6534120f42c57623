package visitor

import (
	"hash/maphash"
	"net/netip"
	"regexp"
	"strings"

	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/valyala/fasthttp"
)

// Kind is what sort of client makes a visit.
type Kind uint16

const (
	// Person is a browser, or a program that a person runs, such as curl.
	Person Kind = iota
	// Library is an HTTP library under its own name, or a client with no name: some user's script or app.
	Library
	// Previewer fetches a link to show a card of it in a chat or on a social network.
	Previewer
	// Robot is any other program, such as a crawler or a mail scanner.
	Robot
)

var (
	// These count only in the agent of a bot, since the apps' own browsers name them too.
	previewerMarks = []string{
		"preview", "externalhit", "facebot", "twitterbot", "slack", "discord", "whatsapp", "telegram", "linkedin", "pinterest", "redditbot",
		"mastodon", "pleroma", "akkoma", "misskey", "summaly", "bluesky", "cardyb", "viber", "skype", "teams", "snapchat", "signal", "vkshare",
		"kakaotalk", "line-poker", "mattermost", "rocket.chat", "synapse", "zulip", "discourse", "tumblr", "embed", "iframely", "unfurl",
		"opengraph", "googlemessages", "google-pagerenderer",
	}
	library = regexp.MustCompile(`^(?:$|(?:go-http-client|fasthttp|python[\w.-]*|aiohttp|node(?:-fetch)?|undici|axios|got|deno|bun|okhttp|dalvik|dart|` +
		`java(?:-http-client)?|apache-httpclient|ruby|faraday|guzzlehttp|libwww-perl|libcurl|reqwest|restsharp|postmanruntime|insomnia|aria2)(?:[/ ]|$))| cfnetwork/`)

	// The names that rules have for the places of an agent. A name that rules lack is empty.
	ruleBrowsers, ruleSystems, ruleDevices = ruleNames(browsers, rule.ParseBrowser), ruleNames(systems, rule.ParseSystem), ruleNames(devices, rule.ParseDevice)
)

func ruleNames(shown []string, parse func(string) (string, error)) []string {
	names := make([]string, len(shown))
	for i, name := range shown {
		names[i], _ = parse(name)
	}
	return names
}

func kindOfBot(header string) Kind {
	switch lower := strings.ToLower(header); {
	case containsAny(lower, previewerMarks):
		return Previewer
	case library.MatchString(lower) && !strings.Contains(lower, "bot") && !strings.Contains(lower, "scan"):
		return Library
	}
	return Robot
}

// KindOf returns the kind of the client with a User-Agent.
func (d *Describer) KindOf(userAgent []byte) Kind {
	if d.agentOf(userAgent) != botAgent {
		return Person
	}
	userAgent = userAgent[:min(len(userAgent), maxAgentBytes)]
	return Kind(d.bots.get(maphash.Bytes(d.seed, userAgent), func() uint16 { return uint16(kindOfBot(string(userAgent))) }))
}

// Address returns the address of a request's client.
func (d *Describer) Address(request *fasthttp.RequestCtx) netip.Addr {
	client, _ := d.config.Proxies.Client(request)
	return client
}

// Observe sets the facts that a link's rules need of a request, but for its query and time.
func (d *Describer) Observe(v *rule.Visitor, needs rule.Fact, request *fasthttp.RequestCtx) {
	header := &request.Request.Header
	if v.UserAgent = header.UserAgent(); needs&(rule.System|rule.Device|rule.Browser) != 0 {
		d.nameAgent(v)
	}
	if needs&rule.Language != 0 {
		v.Language = rule.FirstLanguage(header.Peek(fasthttp.HeaderAcceptLanguage))
	}
	if needs&rule.Country != 0 {
		v.Country = d.country(request).letters()
	}
	if needs&rule.Address != 0 {
		v.Address = d.Address(request)
	}
}

// Imagine returns the visitor with a User-Agent and an address, which may be the zero one.
func (d *Describer) Imagine(userAgent string, address netip.Addr) rule.Visitor {
	v := rule.Visitor{UserAgent: []byte(userAgent), Address: address, Country: d.countryAt(address).letters()}
	d.nameAgent(&v)
	return v
}

func (d *Describer) nameAgent(v *rule.Visitor) {
	if packed := d.agentOf(v.UserAgent); packed != botAgent {
		v.Browser, v.System, v.Device = ruleBrowsers[packed>>browserShift], ruleSystems[byte(packed)>>systemShift], ruleDevices[packed%(1<<systemShift)]
	}
}
