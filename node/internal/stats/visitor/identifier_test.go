package visitor

import (
	"testing"

	"github.com/slugring/slugring/node/internal/auth"
)

func TestAVisitorIsAnAddressAndAnAgent(t *testing.T) {
	proxies, _ := auth.ParseProxies([]string{"10.0.0.1"})
	one, other := &Identifier{Proxies: proxies}, &Identifier{}
	first := newRequest("192.0.2.1", "/a")
	if one.Identify(first) != 0 {
		t.Error("a visitor was identified with no key")
	}
	one.SetSecret([]byte("one cluster"))
	other.SetSecret([]byte("another"))
	forwarded := newRequest("10.0.0.1", "/b?x", "X-Forwarded-For", "192.0.2.1")
	for name, holds := range map[string]bool{
		"a proxy and a link change nothing": one.Identify(forwarded) == one.Identify(first),
		"nor does a forged header":          one.Identify(newRequest("192.0.2.1", "/a", "X-Forwarded-For", "192.0.2.9")) == one.Identify(first),
		"nor an address in the same /64":    one.Identify(newRequest("2001:db8::1", "/a")) == one.Identify(newRequest("2001:db8::2", "/a")),
		"another /64 does":                  one.Identify(newRequest("2001:db8::1", "/a")) != one.Identify(newRequest("2001:db8:0:1::1", "/a")),
		"another address does":              one.Identify(newRequest("192.0.2.2", "/a")) != one.Identify(first),
		"another agent does":                one.Identify(newRequest("192.0.2.1", "/a", "User-Agent", "curl/8")) != one.Identify(first),
		"another cluster does":              other.Identify(first) != one.Identify(first),
		"it allocates nothing":              testing.AllocsPerRun(100, func() { one.Identify(forwarded) }) == 0,
	} {
		if !holds {
			t.Errorf("it is not so that %s", name)
		}
	}
}

func TestCampaignsAndMediums(t *testing.T) {
	describer := newDescriber(t, Config{})
	request := newRequest("127.0.0.1", "/a?utm_medium=E-Mail&utm_campaign=+Spring+Sale&utm_source=News")
	for dimension, want := range map[Dimension]string{Source: "news", Medium: "e-mail", Campaign: "spring sale", Destination: "none"} {
		if got := describe(describer, request, dimension); got != want {
			t.Errorf("dimension %d is %q, want %q", dimension, got, want)
		}
	}
}

func TestADestinationsIDNeverChanges(t *testing.T) {
	if got := IdentifyDestination(nil); got != (DestinationID{0x51, 0xd8, 0xe9, 0x99}) {
		t.Errorf("got %x", got)
	}
}
