package visitor

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var (
	crawlersFile = flag.String("crawlers", "", "a file of crawlers' agents, one a line")
	peopleFile   = flag.String("people", "", "a file of people's agents, one a line")
)

func TestAgents(t *testing.T) {
	const (
		webKit  = " AppleWebKit/537.36 (KHTML, like Gecko) "
		windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/140.0.0.0 "
		android = "Mozilla/5.0 (Linux; Android 10; K)" + webKit
		iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	)
	agents := map[string]string{
		firefox: "Firefox/Linux/Desktop",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/140.0.0.0 Safari/537.36 Edg/140.0":                                "Edge/Windows/Desktop",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Chrome/140.0.0.0 Safari/537.36":                                    "Chrome/macOS/Desktop",
		"Mozilla/5.0 (Linux; Android 10; CUBOT X30)" + webKit + "Chrome/140.0.0.0 Mobile Safari/537.36":                                  "Chrome/Android/Mobile",
		"Mozilla/5.0 (iPad; CPU OS 17_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.1 Mobile/15E148 Safari/604.1": "Safari/iOS/Tablet",

		android + "Chrome/140.0.0.0 Safari/537.36":                                               "Chrome/Android/Tablet",
		android + "Chrome/140.0.0.0 Mobile Safari/537.36":                                        "Chrome/Android/Mobile",
		android + "Chrome/140.0.0.0 Mobile Safari/537.36 (Ecosia android@140.0.0.0)":             "Chrome/Android/Mobile",
		android + "SamsungBrowser/28.0 Chrome/130.0.0.0 Safari/537.36":                           "Samsung Browser/Android/Tablet",
		android + "Silk/138.5.7 like Chrome/138.0.0.0 Safari/537.36":                             "Amazon Silk/Android/Tablet",
		android + "Chrome/140.0.0.0 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/500.0.0;]":            "Facebook App/Android/Mobile",
		iPhone + "Mobile/22F76 Instagram 390.0.0.1.2 (iPhone17,1; iOS 18_5; de_DE; de; IABMV/1)": "Instagram App/iOS/Mobile",
		iPhone + "CriOS/140.0.0.0 Mobile/15E148 Safari/604.1":                                    "Chrome/iOS/Mobile",
		iPhone + "Mobile/15E148 [LinkedInApp]/9.31":                                              "/iOS/Mobile",
		windows + "YaBrowser/25.8.0.0 Safari/537.36":                                             "Yandex Browser/Windows/Desktop",
		windows + "Safari/537.36 OPR/122.0.0.0":                                                  "Opera/Windows/Desktop",

		"Mozilla/5.0 (Android 15; Mobile; rv:143.0) Gecko/143.0 Firefox/143.0":           "Firefox/Android/Mobile",
		"Mozilla/5.0 (X11; OpenBSD amd64; rv:140.0) Gecko/20100101 Firefox/140.0":        "Firefox/OpenBSD/Desktop",
		"Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko":                 "IE/Windows/Desktop",
		"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0)":                "IE/Windows/Desktop",
		"Mozilla/5.0 (Web0S; Linux/SmartTV)" + webKit + "Chrome/108.0.0.0 Safari/537.36": "Chrome/Linux/TV",

		"HTTPie/3.2.4": "HTTPie//", "Lynx/2.9.0 libwww-FM/2.14": "//",
		"curl/8.5.0": "curl//", "Wget/1.21": "Wget//", "Mozilla/5.0": "//", "\xff\xfe": "//", strings.Repeat("x", 60_000): "//",
	}
	for _, bot := range []string{
		"", "Go-http-client/1.1", "python-requests/2.32", "WhatsApp/2.23.20.0", "TelegramBot (like TwitterBot)",
		"Slackbot-LinkExpanding 1.0 (+https://slack.example/robots)", "Mozilla/5.0 (compatible; Googlebot/2.1)",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		"Mozilla/5.0 (X11; Linux x86_64)" + webKit + "HeadlessChrome/140.0.0.0 Safari/537.36",
		"okhttp/5.1.0", "axios/1.12.2", "node", "Microsoft Office Word 2014", "Some Mail Filter (EE)",
		"Mozilla/4.0 (compatible; ms-office; MSOffice 16)", "Mozilla/5.0" + webKit + "(compatible; Cardmaker/1.1) Chrome/140.0.0.0 Safari/537.36",
		windows + "Safari/537.36 (ops@company.example)", windows + "Safari/537.36 example.com/policy",
	} {
		agents[bot] = "bot"
	}
	describer := newDescriber(t, Config{})
	for range 2 { // parsed, then remembered
		for _, agent := range slices.Sorted(maps.Keys(agents)) {
			if got := describe(describer, newRequest("127.0.0.1", "/a", "User-Agent", agent), Agent); got != agents[agent] {
				t.Errorf("%.150q is %s, want %s", agent, got, agents[agent])
			}
		}
	}
}

func TestPublicListsOfAgents(t *testing.T) {
	for _, list := range []struct {
		name, path string
		bots       bool
		percent    int
	}{{"crawlers", *crawlersFile, true, 95}, {"people", *peopleFile, false, 99}} {
		t.Run(list.name, func(t *testing.T) {
			if list.path == "" {
				t.Skipf("needs -%s FILE", list.name)
			}
			text, err := os.ReadFile(list.path)
			if err != nil {
				t.Fatal(err)
			}
			describer := newDescriber(t, Config{})
			var right, all int
			for line := range strings.Lines(string(text)) {
				all++
				if _, bot := describer.Describe(nil, newRequest("127.0.0.1", "/a", "User-Agent", strings.TrimSpace(line))); bot == list.bots {
					right++
				}
			}
			t.Logf("%d of %d are right: %.2f%%", right, all, 100*float64(right)/float64(all))
			if all == 0 || 100*right < list.percent*all {
				t.Errorf("the target is %d%%", list.percent)
			}
		})
	}
}

// Any visitor chooses these bytes, and they are parsed on the redirect's path.
func FuzzAgent(f *testing.F) {
	for _, seed := range []string{firefox, "Gecko (Android", "Gecko Android;", "Gecko http:/", "Gecko CrOS x86_64 "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if packed := parseAgent(header); packed != botAgent && int(packed>>browserShift) >= len(browsers) {
			t.Errorf("%q is %#x", header, packed)
		}
	})
}

func BenchmarkNewAgent(b *testing.B) {
	for b.Loop() {
		parseAgent(firefox)
	}
}
