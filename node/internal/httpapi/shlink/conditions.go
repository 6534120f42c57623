package shlink

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/refusal"
)

type condition struct {
	Type       string  `json:"type"`
	MatchKey   *scalar `json:"matchKey"`
	MatchValue *scalar `json:"matchValue"`
}

// anyValue, as a parameter's value in our rules, asks only that the parameter is there.
const anyValue = "*"

// list is one of our conditions that take a list of values.
type list struct {
	kind   string // Shlink's type
	values *[]string
	view   func(ours []string) []string // nil if the values are the same
}

func listsOf(c *client.Conditions) []list {
	return []list{
		{"device", &c.System, nil}, {"device", &c.Device, viewDevices}, {"browser", &c.Browser, viewBrowsers},
		{"language", &c.Language, nil}, {"geolocation-country-code", &c.Country, nil}, {"ip-address", &c.Network, viewNetworks},
	}
}

// viewConditions returns groups of conditions, of which one in each must hold.
func viewConditions(c client.Conditions) (groups [][]condition) {
	for _, l := range listsOf(&c) {
		values := slices.Clone(*l.values)
		if l.view != nil {
			values = l.view(values)
		}
		var group []condition
		for _, value := range values {
			group = append(group, condition{Type: l.kind, MatchValue: new(scalar(value))})
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Query)) {
		parameter := condition{Type: "query-param", MatchKey: new(scalar(name)), MatchValue: new(scalar(c.Query[name]))}
		switch c.Query[name] {
		case anyValue:
			parameter.Type, parameter.MatchValue = "any-value-query-param", nil
		case "":
			parameter.Type, parameter.MatchValue = "valueless-query-param", nil
		}
		groups = append(groups, []condition{parameter})
	}
	for _, bound := range []struct {
		kind string
		text client.TimeText
	}{{"after-date", c.After}, {"before-date", c.Before}} {
		if moment, err := input.Time(string(bound.text)); err == nil {
			groups = append(groups, []condition{{Type: bound.kind, MatchValue: (*scalar)(date(moment))}})
		}
	}
	return groups
}

// viewDevices calls our mobile phone where tablet is not beside it, since Shlink's mobile is both.
func viewDevices(ours []string) []string {
	if !slices.Contains(ours, "mobile") {
		return ours
	}
	if tablet := slices.Index(ours, "tablet"); tablet >= 0 {
		return slices.Delete(ours, tablet, tablet+1)
	}
	ours[slices.Index(ours, "mobile")] = "phone"
	return ours
}

func viewBrowsers(ours []string) []string {
	if i := slices.Index(ours, "android"); i >= 0 {
		ours[i] = "android_browser"
	}
	return ours
}

func viewNetworks(ours []string) []string {
	for i, text := range ours {
		if network, err := netip.ParsePrefix(text); err == nil && network.IsSingleIP() {
			ours[i] = network.Addr().String()
		}
	}
	return ours
}

func (s *scalar) text() string {
	if s == nil {
		return ""
	}
	return strings.TrimSpace(string(*s))
}

// addTo adds a condition to those of one of our rules. Package rule checks its value later.
func (c condition) addTo(ours *client.Conditions) error {
	key, value := c.MatchKey.text(), c.MatchValue.text()
	switch c.Type {
	case "any-value-query-param":
		return addParameter(ours, key, anyValue)
	case "valueless-query-param":
		return addParameter(ours, key, "")
	case "query-param":
		if value == anyValue {
			return refusal.BadInput("slugring cannot match the value * alone; any-value-query-param matches every value")
		}
		return addParameter(ours, key, value)
	case "geolocation-city-name":
		return refusal.BadInput("slugring knows a visitor's country and not their city; use geolocation-country-code")
	}
	if value == "" {
		return refusal.BadInput("the condition %s has no matchValue", refusal.Quoted(c.Type))
	}
	switch c.Type {
	case "device":
		if system, err := rule.ParseSystem(value); err == nil {
			return c.setOnce(&ours.System, system)
		} else if strings.EqualFold(value, "mobile") {
			return c.setOnce(&ours.Device, "mobile", "tablet")
		} else if _, err := rule.ParseDevice(value); err != nil {
			return refusal.BadInput("%s is not a device; use android, ios, mobile, windows, macos, linux, chromeos or desktop", refusal.Quoted(value))
		}
		return c.setOnce(&ours.Device, value)
	case "browser":
		return c.setOnce(&ours.Browser, value)
	case "language":
		return c.setOnce(&ours.Language, value)
	case "geolocation-country-code":
		return c.setOnce(&ours.Country, value)
	case "ip-address":
		network, err := withoutWildcards(value)
		return cmp.Or(err, c.setOnce(&ours.Network, network))
	case "after-date":
		return c.setTime(&ours.After, value)
	case "before-date":
		return c.setTime(&ours.Before, value)
	}
	return refusal.BadInput("%s is not a type of condition", refusal.Quoted(c.Type))
}

func (c condition) twice() error {
	return refusal.BadInput("it has two different conditions of the type %s, and both would have to hold; make a rule for each", c.Type)
}

func (c condition) setOnce(list *[]string, values ...string) error {
	if *list != nil && !slices.Equal(*list, values) {
		return c.twice()
	}
	*list = values
	return nil
}

func (c condition) setTime(bound *client.TimeText, value string) error {
	if *bound != "" && string(*bound) != value {
		return c.twice()
	}
	*bound = client.TimeText(value)
	return nil
}

func addParameter(ours *client.Conditions, name, value string) error {
	if other, twice := ours.Query[name]; twice && other != value {
		return refusal.BadInput("it has two different conditions on the parameter %s; make a rule for each", refusal.Quoted(name))
	}
	if ours.Query == nil {
		ours.Query = map[string]string{}
	}
	ours.Query[name] = value
	return nil
}

var trailingWildcards = regexp.MustCompile(`^(\d+\.)*\*(\.\*)*$`)

// withoutWildcards turns 10.1.*.* into 10.1.0.0/16.
func withoutWildcards(pattern string) (string, error) {
	wildcards := strings.Count(pattern, "*")
	switch {
	case wildcards == 0:
		return pattern, nil
	case !trailingWildcards.MatchString(pattern) || strings.Count(pattern, ".") != 3:
		return "", refusal.BadInput("%s is no single range of addresses; use * only at the end, as in 10.1.*.*, or a CIDR block", refusal.Quoted(pattern))
	}
	return fmt.Sprintf("%s/%d", strings.ReplaceAll(pattern, "*", "0"), 32-8*wildcards), nil
}
