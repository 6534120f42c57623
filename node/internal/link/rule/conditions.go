package rule

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	maxValues      = 250 // of one condition: enough for every country
	maxQueryLength = 200 // of a parameter's name or value, in code points
	// anyValue, as a parameter's value, asks only that the parameter is there.
	anyValue = "*"
)

// Fact is something of a visit that a condition asks about. A set of facts is their bits together.
type Fact uint16

// The facts.
const (
	System Fact = 1 << iota
	Device
	Browser
	Language
	Country
	Address
	query
	after
	before
)

// list is a condition that takes a list of values.
type list struct {
	name   string
	fact   Fact
	values *[]string
	parse  func(given string) (string, error)
}

func listsOf(c *client.Conditions) [6]list {
	return [...]list{
		{"system", System, &c.System, ParseSystem}, {"device", Device, &c.Device, ParseDevice}, {"browser", Browser, &c.Browser, ParseBrowser},
		{"language", Language, &c.Language, parseLanguage}, {"country", Country, &c.Country, ParseCountry}, {"network", Address, &c.Network, parseNetwork},
	}
}

func invalid(format string, args ...any) *refusal.Error {
	return refusal.BadInput(format, args...).WithCode(code.RuleInvalid)
}

// conditions returns each value in its one spelling. path is where they stand in the input.
func (c Checker) conditions(path string, conditions client.Conditions) (_ client.Conditions, err error) {
	for _, l := range listsOf(&conditions) {
		if *l.values, err = l.check(); err != nil {
			return conditions, at(path+"."+l.name, err)
		}
	}
	if len(conditions.Country) > 0 && !c.KnowsCountries {
		return conditions, at(path+".country", refusal.BadInput("this service has no source of countries, so the rule would never apply; "+
			"start its nodes with --country-db or --country-header").WithCode(code.NoCountrySource))
	}
	if conditions.Query, err = checkQuery(conditions.Query); err != nil {
		return conditions, at(path+".query", err)
	}
	if conditions.After, err = checkTime(conditions.After); err != nil {
		return conditions, at(path+".after", err)
	}
	if conditions.Before, err = checkTime(conditions.Before); err != nil {
		return conditions, at(path+".before", err)
	}
	if conditions.After != "" && conditions.Before != "" && microsOf(conditions.After) >= microsOf(conditions.Before) {
		return conditions, at(path+".before", invalid("no time is both after %s and before %s", conditions.After, conditions.Before).About(string(conditions.Before)))
	}
	if reflect.ValueOf(conditions).IsZero() {
		return conditions, at(path, refusal.BadInput("the rule has no condition; the link's own destination takes the visitors that no rule takes").WithCode(code.RuleEmpty))
	}
	return conditions, nil
}

func (l list) check() (values []string, err error) {
	if len(*l.values) > maxValues {
		return nil, tooManyValues(len(*l.values))
	}
	if *l.values != nil && len(*l.values) == 0 {
		return nil, refusal.BadInput("the list is empty, so nobody would fit; name a value, or leave the condition out").WithCode(code.RuleEmpty)
	}
	for _, given := range *l.values {
		value, err := l.parse(given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

func tooManyValues(count int) error {
	return refusal.BadInput("it has %d values, and the limit is %d", count, maxValues).WithCode(code.RulesTooLarge).Over(count, maxValues)
}

func checkQuery(given map[string]string) (map[string]string, error) {
	if len(given) == 0 {
		return nil, nil
	}
	if len(given) > maxValues {
		return nil, tooManyValues(len(given))
	}
	parameters := map[string]string{}
	for _, givenName := range slices.Sorted(maps.Keys(given)) {
		name, err := input.Line("parameter's name", givenName, maxQueryLength, code.RulesTooLarge)
		if err != nil {
			return nil, err
		}
		if _, twice := parameters[name]; twice || name == "" {
			return nil, invalid("each parameter needs a name of its own").About(givenName)
		}
		if parameters[name], err = input.Line("parameter's value", given[givenName], maxQueryLength, code.RulesTooLarge); err != nil {
			return nil, err
		}
	}
	return parameters, nil
}

func checkTime(given client.TimeText) (client.TimeText, error) {
	if strings.TrimSpace(string(given)) == "" {
		return "", nil
	}
	moment, err := input.Time(string(given))
	return client.TimeText(moment.Truncate(time.Microsecond).Format(time.RFC3339Nano)), err
}

// microsOf reads a time that checkTime wrote.
func microsOf(checked client.TimeText) int64 {
	moment, _ := time.Parse(time.RFC3339Nano, string(checked))
	return moment.UnixMicro()
}
