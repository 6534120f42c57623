package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// In code points.
	maxCardTitle, maxCardDescription = 200, 500
	// maxPlanBytes bounds what each visit copies from the cache.
	maxPlanBytes = 64 << 10
)

// Checker validates options.
type Checker struct {
	// Destination is the check that a link's main destination passes.
	Destination func(given string) (string, error)
	// KnowsCountries is whether this node can tell a visitor's country.
	KnowsCountries bool
}

// Check returns options in the form to store, and changes none of the given slices. The destinations and the use
// of countries that accepted has are not judged again, so that a link can be edited after one of them was blocked.
func (c Checker) Check(o, accepted Options) (_ Options, err error) {
	if o.IsPlain() {
		return Options{}, nil
	}
	c = c.accepting(accepted)
	if o.MaxVisits > client.MaxClicks {
		return o, refusal.InField("maxVisits", refusal.BadInput("maxVisits is over %d", uint64(client.MaxClicks)).WithCode(code.MaxVisitsInvalid))
	}
	if o.FallbackURL = strings.TrimSpace(o.FallbackURL); o.FallbackURL != "" {
		if o.FallbackURL, err = c.Destination(o.FallbackURL); err != nil {
			return o, at("fallbackUrl", err)
		}
	}
	if o.Rules, err = c.rules(o.Rules); err != nil {
		return o, err
	}
	if o.Split, err = c.split(o.Split); err != nil {
		return o, err
	}
	if o.Card, err = c.card(o.Card); err != nil {
		return o, err
	}
	if size := len(o.AppendPlan(nil)); size > maxPlanBytes {
		return o, refusal.InField("rules", refusal.BadInput("the rules, split, fallback and card take %d bytes together, and the limit is %d", size, maxPlanBytes).
			WithCode(code.RulesTooLarge).Over(size, maxPlanBytes))
	}
	return o, nil
}

func (c Checker) accepting(accepted Options) Checker {
	known := slices.AppendSeq([]string{accepted.Card.ImageURL}, accepted.OtherDestinations())
	return Checker{
		KnowsCountries: c.KnowsCountries || slices.ContainsFunc(accepted.Rules, func(r client.Rule) bool { return len(r.If.Country) > 0 }),
		Destination: func(given string) (string, error) {
			if given != "" && slices.Contains(known, given) {
				return given, nil
			}
			return c.Destination(given)
		},
	}
}

// at makes a refusal name the part of the input that it is about, such as rules[1].destination.
func at(path string, err error) error { return refusal.InField(path, fmt.Errorf("%s: %w", path, err)) }

func (c Checker) rules(given []client.Rule) (rules []client.Rule, err error) {
	if len(given) > client.MaxRules {
		return nil, refusal.InField("rules", refusal.BadInput("there are %d rules, and the limit is %d", len(given), client.MaxRules).
			WithCode(code.TooManyRules).Over(len(given), client.MaxRules))
	}
	for i, rule := range given {
		path := fmt.Sprintf("rules[%d]", i)
		if rule.If, err = c.conditions(path+".if", rule.If); err != nil {
			return nil, err
		}
		if rule.Destination, err = c.Destination(rule.Destination); err != nil {
			return nil, at(path+".destination", err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (c Checker) split(given []client.Variant) (split []client.Variant, err error) {
	if len(given) > client.MaxVariants {
		return nil, refusal.InField("split", refusal.BadInput("the split has %d variants, and the limit is %d", len(given), client.MaxVariants).
			WithCode(code.TooManyVariants).Over(len(given), client.MaxVariants))
	}
	for i, variant := range given {
		path := fmt.Sprintf("split[%d]", i)
		if variant.Weight < 1 || variant.Weight > client.MaxWeight {
			return nil, at(path+".weight", refusal.BadInput("a weight is a whole number from 1 to %d", client.MaxWeight).
				WithCode(code.WeightInvalid).Over(0, client.MaxWeight))
		}
		if variant.Destination, err = c.Destination(variant.Destination); err != nil {
			return nil, at(path+".destination", err)
		}
		split = append(split, variant)
	}
	return split, nil
}

func (c Checker) card(card client.Card) (_ client.Card, err error) {
	if card.Title, err = input.Line("title", card.Title, maxCardTitle, code.CardTooLong); err != nil {
		return card, at("card.title", err)
	}
	if card.Description, err = input.Line("description", card.Description, maxCardDescription, code.CardTooLong); err != nil {
		return card, at("card.description", err)
	}
	if card.ImageURL = strings.TrimSpace(card.ImageURL); card.ImageURL == "" {
		return card, nil
	}
	if card.ImageURL, err = c.Destination(card.ImageURL); err != nil {
		return card, at("card.imageUrl", err)
	}
	if scheme, _, _ := strings.Cut(strings.ToLower(card.ImageURL), ":"); scheme != "https" && scheme != "http" {
		return card, at("card.imageUrl", refusal.BadInput("an image needs an https or http URL").WithCode(code.DestinationScheme).About(scheme))
	}
	return card, nil
}
