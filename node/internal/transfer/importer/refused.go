package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
)

// dropRefused takes from a link the rule, split, fallback, card or aliases that the cluster refused, since the link matters more.
// It returns a note of that, or nothing if the refusal has another cause. What keeps a link shut is never dropped.
func (im *Importer) dropRefused(outcome *Outcome, why client.BatchResult) (note string) {
	link := &outcome.Given
	tooOld := why.Code == code.LevelTooLow || strings.Contains(why.Detail, "unknown field")
	// These came with the link's service, and not from a column. The first release imported such links without them.
	impliedMode := link.QueryMode != "" && slices.Contains(outcome.omitted, "queryMode")
	impliedPath := link.ForwardPath && slices.Contains(outcome.omitted, "forwardPath") && !strings.Contains(link.Destination, "{path}")
	var index int
	_, notOneRule := fmt.Sscanf(why.Field, "rules[%d]", &index)
	dropped := ""
	switch shut := link.Password != "" || link.PasswordHash != "" || link.MaxVisits > 0 || link.StartsAt != ""; {
	case im.Update: // it would take them from the link that is there
		return ""
	case tooOld && impliedMode:
		dropped, link.QueryMode = "its replacing of the destination's parameters by a visitor's is", ""
	case tooOld && impliedPath:
		dropped, link.ForwardPath = "its forwarding of paths is", false
	case why.Code == code.LevelTooLow && !shut && (len(link.Rules)+len(link.Split) > 0 || link.FallbackURL != "" || link.Card != client.Card{}):
		dropped, link.Rules, link.Split, link.FallbackURL, link.Card = "its rules, split, fallback and card are", nil, nil, "", client.Card{}
	case why.Code == code.NoCountrySource && slices.ContainsFunc(link.Rules, namesCountry):
		dropped, link.Rules = "its rules by country are", slices.DeleteFunc(slices.Clone(link.Rules), namesCountry)
	case notOneRule == nil && 0 <= index && index < len(link.Rules):
		dropped, link.Rules = "one of its rules is", slices.Concat(link.Rules[:index], link.Rules[index+1:])
	case why.Field == "rules" && len(link.Rules) > 0:
		dropped, link.Rules = "its rules are", nil
	case strings.HasPrefix(why.Field, "split") && len(link.Split) > 0:
		dropped, link.Split = "its split is", nil
	case strings.HasPrefix(why.Field, "card") && link.Card != client.Card{}:
		dropped, link.Card = "its card is", client.Card{}
	case why.Field == "fallbackUrl" && link.FallbackURL != "":
		dropped, link.FallbackURL = "its fallback is", ""
	case why.Field == "aliases" && len(link.Aliases) > 0:
		dropped, link.Aliases = "its aliases are", nil
	default:
		return ""
	}
	return dropped + " not imported: " + why.Detail
}

func namesCountry(rule client.Rule) bool { return len(rule.If.Country) > 0 }
