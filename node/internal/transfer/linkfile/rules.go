package linkfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/slugring/slugring/node/client"
)

// shlinkRule is a redirect rule as Shlink's API gives it, in the order of priority.
type shlinkRule struct {
	LongURL    string
	Conditions []struct{ Type, MatchKey, MatchValue string }
}

var errNeverHolds = errors.New("in Shlink a rule with no condition takes no visit")

// rules reads slugring's rules, and Shlink's.
func (values record) rules() (rules []client.Rule, notes []string) {
	const lost = "its redirect rules are not imported, so every visitor goes to the main destination: "
	cell := values.setCell(redirectRules)
	if cell == "" {
		if isSet(values.named("hasredirectrules")) {
			notes = append(notes, lost+"the file does not hold them")
		}
		return nil, notes
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(cell), &items) != nil {
		return nil, []string{lost + "they are not a JSON array"}
	}
	for i, item := range items {
		if rule, err := parseRule(item); errors.Is(err, errNeverHolds) {
			continue
		} else if err != nil {
			notes = append(notes, fmt.Sprintf("its rule %d is not imported: %.200v", i+1, err))
		} else {
			rules = append(rules, rule)
		}
	}
	return rules, notes
}

func parseRule(text []byte) (client.Rule, error) {
	var theirs shlinkRule
	if json.Unmarshal(text, &theirs) == nil && theirs.LongURL != "" {
		return theirs.convert()
	}
	var ours client.Optional[client.Rule] // which refuses an unknown condition
	err := json.Unmarshal(text, &ours)
	return ours.Value, err
}

func (s shlinkRule) convert() (client.Rule, error) {
	rule := client.Rule{Destination: s.LongURL}
	if len(s.Conditions) == 0 {
		return rule, errNeverHolds
	}
	c, twice := &rule.If, false
	// Two conditions of one kind must both hold in Shlink, and of a list here only one must.
	set := func(list *[]string, values ...string) { twice, *list = twice || *list != nil, values }
	parameter := func(name, value string) {
		if c.Query == nil {
			c.Query = map[string]string{}
		}
		_, named := c.Query[name]
		twice, c.Query[name] = twice || named, value
	}
	for _, condition := range s.Conditions {
		switch kind, value := condition.Type, condition.MatchValue; {
		case kind == "device" && value == "mobile":
			set(&c.Device, "mobile", "tablet")
		case kind == "device" && value == "phone": // this and tablet are from slugring's own dialect
			set(&c.Device, "mobile")
		case kind == "device" && (value == "desktop" || value == "tablet"):
			set(&c.Device, value)
		case kind == "device":
			set(&c.System, value)
		case kind == "browser":
			set(&c.Browser, value)
		case kind == "language":
			set(&c.Language, value)
		case kind == "geolocation-country-code":
			set(&c.Country, value)
		case kind == "ip-address":
			set(&c.Network, networkOf(value))
		case kind == "query-param" && value == "*":
			return rule, errors.New("it asks for the value *, which here stands for any value")
		case kind == "query-param":
			parameter(condition.MatchKey, value)
		case kind == "valueless-query-param":
			parameter(condition.MatchKey, "")
		case kind == "any-value-query-param":
			parameter(condition.MatchKey, "*")
		case kind == "before-date":
			twice, c.Before = twice || c.Before != "", client.TimeText(value)
		case kind == "after-date":
			twice, c.After = twice || c.After != "", client.TimeText(value)
		default:
			return rule, fmt.Errorf("there is no condition like %.40q here", kind)
		}
	}
	if twice {
		return rule, errors.New("it has two conditions of one kind")
	}
	return rule, nil
}

// networkOf writes a pattern such as 10.1.*.* in CIDR notation.
func networkOf(pattern string) string {
	wild := strings.Count(pattern, "*")
	if fixed, ok := strings.CutSuffix(pattern, strings.Repeat(".*", wild)); ok && wild > 0 {
		return fmt.Sprintf("%s%s/%d", fixed, strings.Repeat(".0", wild), 32-8*wild)
	}
	return pattern
}
