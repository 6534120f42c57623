package shlink

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// maxRules bounds a link's rules in Shlink's form, which needs one for each choice of values from the lists of one of ours.
const maxRules = 1000

type redirectRule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"`
	Conditions []condition `json:"conditions"`
}

func (s Service) rules(r *route.Request) error {
	l, err := s.readable(r)
	if err != nil {
		return err
	}
	return sendRules(r, l)
}

func sendRules(r *route.Request, l link.Link) error {
	rules, err := viewRules(l.Rules)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, struct {
		DefaultLongURL string         `json:"defaultLongUrl"`
		RedirectRules  []redirectRule `json:"redirectRules"`
	}{l.Destination, rules})
}

func viewRules(ours []client.Rule) ([]redirectRule, error) {
	rules := []redirectRule{}
	for _, rule := range ours {
		choices := [][]condition{nil}
		for _, alternatives := range viewConditions(rule.If) {
			if len(rules)+len(choices)*len(alternatives) > maxRules {
				return nil, refusal.New(refusal.Conflict, "this link's rules would be over %d in Shlink's form; read and change them with slugring's own API or web app", maxRules)
			}
			var longer [][]condition
			for _, choice := range choices {
				for _, alternative := range alternatives {
					longer = append(longer, append(slices.Clip(choice), alternative))
				}
			}
			choices = longer
		}
		for _, choice := range choices {
			rules = append(rules, redirectRule{rule.Destination, len(rules) + 1, choice})
		}
	}
	return rules, nil
}

func (s Service) setRules(r *route.Request) error {
	owned, err := s.owned(r)
	if err != nil {
		return err
	}
	b, err := readBody(r)
	if err != nil {
		return err
	}
	var given []redirectRule
	if json.Unmarshal(b.fields["redirectRules"], &given) != nil || len(given) > maxRules {
		return invalid("redirectRules", "redirectRules must be a list of at most %d rules, each with a longUrl and a list of conditions", maxRules)
	}
	rules, err := readRules(given)
	if err != nil {
		return err
	}
	edited, err := s.Links.Edit(r.Context(), r.Caller, owned, func(o *link.Options) { o.Rules = rules }, r.Host(), links.AnyVersion)
	if err != nil {
		return err
	}
	return sendRules(r, edited)
}

func readRules(given []redirectRule) (rules []client.Rule, err error) {
	for i, rule := range given {
		ours := client.Rule{Destination: rule.LongURL}
		for _, c := range rule.Conditions {
			if err := c.addTo(&ours.If); err != nil {
				return nil, refusal.InField("redirectRules", fmt.Errorf("rule %d: %w", i+1, err))
			}
		}
		rules = append(rules, ours)
	}
	if len(rules) > client.MaxRules {
		rules = joinRules(rules)
	}
	return rules, nil
}

// joinRules undoes what viewRules does to lists, so that what a client has read fits when it is sent back.
func joinRules(rules []client.Rule) []client.Rule {
	for list := range slices.Backward(listsOf(&client.Conditions{})) {
		var joined []client.Rule
		for _, rule := range rules {
			if len(joined) == 0 || !join(&joined[len(joined)-1], rule, list) {
				joined = append(joined, rule)
			}
		}
		rules = joined
	}
	return rules
}

// join adds the next rule's values of one list to a rule's, if the two differ in nothing else.
func join(rule *client.Rule, next client.Rule, list int) bool {
	own, added := listsOf(&rule.If)[list].values, listsOf(&next.If)[list].values
	values := *added
	if *added = *own; len(*own) == 0 || len(values) == 0 || !reflect.DeepEqual(*rule, next) {
		return false
	}
	*own = append(slices.Clip(*own), values...)
	return true
}
