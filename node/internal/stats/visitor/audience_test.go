package visitor

import (
	"slices"
	"testing"
)

func TestKindOf(t *testing.T) {
	d, err := NewDescriber(Config{})
	if err != nil {
		t.Fatal(err)
	}
	const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
	for want, agents := range map[Kind][]string{
		Person:  {iPhone, iPhone + " [LinkedInApp]", iPhone + " [Pinterest/iOS]", "curl/8.5.0"},
		Library: {"", "Go-http-client/1.1", "python-requests/2.32", "Python-urllib/3.12", "node", "okhttp/4.12.0", "Shop/3 CFNetwork/1498 Darwin/23.6.0"},
		Previewer: {
			"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "facebookexternalhit/1.1", "WhatsApp/2.23.20.0", "TelegramBot (like TwitterBot)",
			"Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
		},
		Robot: {"Mozilla/5.0 (compatible; Googlebot/2.1)", "Barracuda Sentinel (EE)", "Microsoft Office Existence Discovery", iPhone + " HeadlessChrome/120", "python-linkbot/1"},
	} {
		for _, agent := range agents {
			if got := d.KindOf([]byte(agent)); got != want {
				t.Errorf("%q is of kind %d, want %d", agent, got, want)
			}
		}
	}
}

func TestRulesCanNameEveryBrowser(t *testing.T) {
	if at := slices.Index(ruleBrowsers[1:], ""); at >= 0 {
		t.Errorf("rules have no name for %s", browsers[1+at])
	}
}
