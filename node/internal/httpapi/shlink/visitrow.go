package shlink

import (
	"net/url"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

type visit struct {
	Referer       string    `json:"referer"`
	Date          *string   `json:"date"`
	UserAgent     string    `json:"userAgent"`
	PotentialBot  bool      `json:"potentialBot"`
	VisitedURL    string    `json:"visitedUrl"`
	RedirectURL   *string   `json:"redirectUrl"`
	VisitLocation *location `json:"visitLocation"`
	Type          string    `json:"type,omitempty"` // of an orphan visit
}

// location has only a country. Shlink, too, leaves what it does not know empty or 0.
type location struct {
	CountryCode string  `json:"countryCode"`
	CountryName string  `json:"countryName"`
	RegionName  string  `json:"regionName"`
	CityName    string  `json:"cityName"`
	Latitude    float64 `json:"latitude"`
	Longitude   float64 `json:"longitude"`
	Timezone    string  `json:"timezone"`
	IsEmpty     bool    `json:"isEmpty"`
}

// known returns a trait's value, or "" for a name that stands for none or for many.
func known(value string) string {
	if value == client.NameOther || value == client.NameUnknown || value == client.NameDirect {
		return ""
	}
	return value
}

func viewVisit(baseURL string, v client.Visit) visit {
	row := visit{
		Date: date(v.Time), PotentialBot: v.Bot, UserAgent: userAgent(known(v.Browser), known(v.System), known(v.Device)),
		VisitedURL: link.Name{Domain: v.Domain, Slug: v.Slug}.ShortURL(baseURL), RedirectURL: orNull(known(v.Destination)),
	}
	if host := known(v.Referrer); host != "" {
		row.Referer = "https://" + host + "/"
	}
	campaign := url.Values{}
	for name, value := range map[string]string{"utm_source": v.Source, "utm_medium": v.Medium, "utm_campaign": v.Campaign} {
		if known(value) != "" {
			campaign.Set(name, value)
		}
	}
	if len(campaign) > 0 {
		row.VisitedURL += "?" + campaign.Encode()
	}
	if region, err := language.ParseRegion(known(v.Country)); err == nil {
		row.VisitLocation = &location{CountryCode: v.Country, CountryName: display.English.Regions().Name(region)}
	}
	return row
}

const (
	webKit = "AppleWebKit/537.36 (KHTML, like Gecko) "
	blink  = webKit + "Chrome/1.0 Safari/537.36"
)

var (
	platforms = map[string]string{
		"Windows": "Windows NT 10.0", "macOS": "Macintosh; Intel Mac OS X", "Linux": "X11; Linux", "ChromeOS": "X11; CrOS x86_64 1.0",
		"Android": "Linux; Android", "iOS": "iPhone; CPU iPhone OS like Mac OS X", "FreeBSD": "X11; FreeBSD", "OpenBSD": "X11; OpenBSD",
	}
	products = map[string]string{
		"Chrome": blink, "Safari": webKit + "Version/1.0 Safari/537.36", "Firefox": "Gecko/20100101 Firefox/1.0",
		"Edge": blink + " Edg/1.0", "Opera": blink + " OPR/1.0", "Vivaldi": blink + " Vivaldi/1.0", "IE": "Trident/7.0",
		"Samsung Browser": webKit + "SamsungBrowser/1.0 Chrome/1.0 Safari/537.36", "Yandex Browser": blink + " YaBrowser/1.0",
		"Amazon Silk": blink + " Silk/1.0", "UC Browser": blink + " UCBrowser/1.0",
	}
)

// userAgent returns a header in which a client's parser finds what we counted. The visitor's own is not kept, so its versions mean nothing.
func userAgent(browser, system, device string) string {
	product := products[browser]
	if product == "" && browser != "" {
		product = strings.ReplaceAll(browser, " ", "") + "/1.0"
	}
	platform := platforms[system]
	switch {
	case platform == "":
		return product
	case system == "iOS" && device == "Tablet":
		platform = "iPad; CPU OS like Mac OS X"
	case device == "Mobile":
		product += " Mobile"
	}
	return strings.TrimSpace("Mozilla/5.0 (" + platform + ") " + product)
}
