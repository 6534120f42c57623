package linkfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
)

// readBehaviour sets what keeps a row's link shut, and fails if that cannot be read. It then sets the
// link's other destinations and its card, and adds a note for each of those that cannot be read.
func (r *reading) readBehaviour(values record, row *Row) error {
	if err := cmp.Or(values.readPassword(row), values.readLimit(&row.Link), r.readStart(values, &row.Link)); err != nil {
		return err
	}
	link := &row.Link
	link.QueryMode, link.FallbackURL = values.get(queryMode), values.setCell(fallback)
	link.Card = client.Card{Title: values.get(cardTitle), Description: values.get(cardDescription), ImageURL: values.get(cardImage)}
	if isYes(values.named("proxy")) { // Dub's switch for a card
		link.Card = client.Card{Title: values.named("title"), Description: values.named("description"), ImageURL: values.named("image")}
	}
	var ruleNotes, countryNotes, splitNotes []string
	var byCountry []client.Rule
	link.Rules, ruleNotes = values.rules()
	byCountry, countryNotes = values.countryRules()
	link.Rules = slices.Concat(link.Rules, values.appRules(), byCountry)
	link.Split, splitNotes = values.split()
	row.Notes = slices.Concat(row.Notes, ruleNotes, countryNotes, splitNotes)
	return nil
}

// setCell returns a field's cell, unless that says in some way that there is nothing.
func (values record) setCell(f field) string {
	for _, column := range values.columns[f] {
		if cell := values.cell(column); isSet(cell) {
			return cell
		}
	}
	return ""
}

// named returns the cell of the column with a plain name.
func (values record) named(name string) string {
	if column := slices.Index(values.plain, name); column >= 0 && !isNothing(values.cell(column)) {
		return values.cell(column)
	}
	return ""
}

// shlinkAllVisits is the column that includes bots, which Shlink counts against a limit.
const shlinkAllVisits = "visitssummarytotal"

// readLimit leaves it to the server to count a row's clicks against its limit, unless the row says more.
func (values record) readLimit(link *client.BatchLink) (err error) {
	if link.MaxVisits, err = parseCount(values.setCell(maxVisits)); err != nil {
		return fmt.Errorf("visit limit: %w", err)
	}
	if link.MaxVisits == 0 {
		return nil
	}
	var count uint64
	if left := values.get(visitsLeft); !isNothing(left) {
		count, err = parseCount(left)
		link.VisitsLeft = &count
	} else if withBots := values.named(shlinkAllVisits); withBots != "" {
		count, err = parseCount(withBots)
		link.VisitsLeft = new(link.MaxVisits - min(link.MaxVisits, count))
	}
	if err != nil {
		return fmt.Errorf("visits left: %w", err)
	}
	return nil
}

// readStart takes the latest of a row's starts. Another service's start that has passed is dropped, so that the link stays plain.
func (r *reading) readStart(values record, link *client.BatchLink) error {
	var latest time.Time
	if !values.source.verbatim {
		latest = time.Now()
	}
	for _, column := range values.columns[startsAt] {
		if cell := values.cell(column); !isNoDate(cell) {
			text, err := r.DateOrder.spell(cell)
			start, unreadable := input.Time(text)
			if err = cmp.Or(err, unreadable); err != nil {
				return fmt.Errorf("start time: %w", err)
			}
			if start.After(latest) {
				latest, link.StartsAt = start, client.TimeText(text)
			}
		}
	}
	return nil
}

func (values record) appRules() (rules []client.Rule) {
	for _, target := range []struct {
		field
		client.Conditions
	}{
		{iosTarget, client.Conditions{System: []string{"ios"}}},
		{androidTarget, client.Conditions{System: []string{"android"}}},
		{desktopTarget, client.Conditions{Device: []string{"desktop"}}},
	} {
		if destination := values.setCell(target.field); destination != "" {
			rules = append(rules, client.Rule{If: target.Conditions, Destination: destination})
		}
	}
	return rules
}

// countryRules reads Dub's destinations by country, and makes one rule for each destination.
func (values record) countryRules() (rules []client.Rule, notes []string) {
	cell := values.setCell(countryTargets)
	if cell == "" {
		return nil, nil
	}
	var destinations map[string]string
	if json.Unmarshal([]byte(cell), &destinations) != nil {
		return nil, []string{`its country targets are not imported, since they are not JSON such as {"DE": URL}`}
	}
	for _, country := range slices.Sorted(maps.Keys(destinations)) {
		at := slices.IndexFunc(rules, func(rule client.Rule) bool { return rule.Destination == destinations[country] })
		if at < 0 {
			at, rules = len(rules), append(rules, client.Rule{Destination: destinations[country]})
		}
		rules[at].If.Country = append(rules[at].If.Country, country)
	}
	return rules, nil
}

// split reads slugring's variants, and Dub's.
func (values record) split() (split []client.Variant, notes []string) {
	cell := values.setCell(variants)
	if cell == "" {
		return nil, nil
	}
	if end, err := input.Time(values.named("testcompletedat")); err == nil && end.Before(time.Now()) {
		return nil, nil // Dub has made the winner the destination
	} else if err == nil {
		notes = append(notes, "its split test was to end at "+end.Format(time.RFC3339)+", and here goes on until you remove it")
	}
	var given []struct {
		Destination, URL   string
		Weight, Percentage json.Number // which may be quoted
	}
	if json.Unmarshal([]byte(cell), &given) != nil {
		return nil, []string{`its split is not imported, since it is not JSON such as [{"destination": URL, "weight": 50}]`}
	}
	for _, variant := range given {
		share, _ := cmp.Or(variant.Weight, variant.Percentage).Float64() // the cluster refuses 0, with the reason
		weight := min(max(share+0.5, 0), client.MaxWeight+1)
		split = append(split, client.Variant{Destination: cmp.Or(variant.Destination, variant.URL), Weight: int(weight)})
	}
	return split, notes
}

var errSharedLimit = errors.New("it had one limit on visits for several short links, and here each would get the whole of it")
