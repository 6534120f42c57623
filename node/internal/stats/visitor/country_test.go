package visitor

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/stats/visitor/visitortest"
)

func TestCountries(t *testing.T) {
	proxies, _ := auth.ParseProxies([]string{"10.0.0.1"})
	database := visitortest.CountryDatabase(t, visitortest.Nested("NP"), visitortest.Flat("country_code", "FJ"))
	describer := newDescriber(t, Config{Proxies: proxies, CountryHeader: "cf-ipcountry", CountryDatabase: database})
	for _, c := range []struct{ peer, header, forwardedFor, want string }{
		{"127.0.0.1", "", "", "NP"},
		{"192.0.2.1", "", "", "FJ"},
		{"2001:db8::1", "", "", "none"},
		{"192.0.2.1", "DE", "127.0.0.1", "FJ"}, // not a proxy, so neither header is believed
		{"10.0.0.1", "de", "192.0.2.1", "DE"},
		{"10.0.0.1", "XX", "192.0.2.1", "FJ"},
		{"10.0.0.1", "T1", "192.0.2.1", "FJ"},
	} {
		request := newRequest(c.peer, "/a", "CF-IPCountry", c.header, "X-Forwarded-For", c.forwardedFor)
		if got := describe(describer, request, Country); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestBadCountryFlagsAreNamed(t *testing.T) {
	for _, c := range []struct {
		Config
		want string
	}{
		{Config{CountryHeader: "CF-IPCountry"}, "--trusted-proxies"},
		{Config{CountryDatabase: "absent.mmdb"}, "--country-db"},
		{Config{CountryDatabase: "describer.go"}, "--country-db"},
	} {
		if _, err := NewDescriber(c.Config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestADatabaseGivesCountriesOrAWarning(t *testing.T) {
	operator := visitortest.Flat("asn", "AS64496")
	for record, want := range map[visitortest.Record]string{
		visitortest.Nested("FJ"):               "FJ",
		visitortest.Flat("country_code", "FJ"): "FJ",
		visitortest.Flat("country", "FJ"):      "FJ",
		visitortest.Flat("country", "Fiji"):    "none",
		operator:                               "none",
	} {
		describer := newDescriber(t, Config{CountryDatabase: visitortest.CountryDatabase(t, operator, record)})
		var log strings.Builder
		describer.CheckCountries(slog.New(slog.NewTextHandler(&log, nil)))
		got := describe(describer, newRequest("192.0.2.1", "/a"), Country)
		if warned := strings.Contains(log.String(), "--country-db gives no countries"); got != want || warned != (want == "none") {
			t.Errorf("%q gave %s, want %s; the log has %q", record, got, want, &log)
		}
	}
}
