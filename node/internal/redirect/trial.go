package redirect

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// Try says what an imagined visit to a link would get. It counts no click and spends no visit.
func (h *Handler) Try(l link.Link, trial client.Trial) (result client.TrialResult, err error) {
	var query fasthttp.Args
	query.Parse(strings.TrimPrefix(strings.TrimSpace(trial.Query), "?"))
	v, err := h.imagine(trial, &query)
	if err != nil {
		return result, err
	}
	var plan rule.Plan
	plan.Load(l.AppendPlan(nil))
	closed := func(outcome string) client.TrialResult {
		if h.hasFallback(&plan) {
			return client.TrialResult{Outcome: "fallback", Destination: l.FallbackURL}
		}
		return client.TrialResult{Outcome: outcome}
	}
	switch {
	case !l.Started(v.Time):
		return closed("notStarted"), nil
	case l.Expired(v.Time):
		return closed("expired"), nil
	case h.blocks([]byte(l.Destination)):
		return client.TrialResult{Outcome: "blocked"}, nil
	case h.usedUp(&plan, l.ID):
		return closed("usedUp"), nil
	}

	result = client.TrialResult{Outcome: "redirect", Destination: l.Destination, NeedsPassword: plan.Locked()}
	switch choice := plan.Choose(l.ID, &v); {
	case choice.Rule >= 0:
		result.Destination, result.Rule = string(choice.Destination), &choice.Rule
	case choice.Variant >= 0:
		result.Destination, result.Variant = string(choice.Destination), &choice.Variant
	}
	if l.ForwardPath {
		result.Destination = string(withPath(nil, result.Destination, ""))
	}
	if l.ForwardQuery && query.Len() > 0 {
		result.Destination = string(withQuery(nil, result.Destination, query.QueryString(), l.ReplaceQuery))
	}
	if h.blocks([]byte(result.Destination)) {
		result.Outcome = "blocked"
	} else if page := pageFor(&plan, h.config.Visitors.KindOf(v.UserAgent), false); page == CardPage || page == ButtonPage {
		result.Outcome = string(page)
	}
	return result, nil
}

func (h *Handler) imagine(trial client.Trial, query *fasthttp.Args) (v rule.Visitor, err error) {
	var address netip.Addr
	if text := strings.TrimSpace(trial.Address); text != "" {
		if address, err = netip.ParseAddr(text); err != nil {
			return v, refusal.InField("address", refusal.BadInput("address: %s is not an IP address", refusal.Quoted(text)))
		}
	}
	v = h.config.Visitors.Imagine(trial.UserAgent, address.Unmap().WithZone(""))
	v.Language, v.Query, v.Time = rule.FirstLanguage([]byte(trial.Language)), query, h.config.Clock.Now()
	country := string(v.Country[:])
	for _, fact := range []struct {
		field, given string
		value        *string
		parse        func(string) (string, error)
	}{
		{"system", trial.System, &v.System, rule.ParseSystem}, {"device", trial.Device, &v.Device, rule.ParseDevice},
		{"browser", trial.Browser, &v.Browser, rule.ParseBrowser}, {"country", trial.Country, &country, rule.ParseCountry},
	} {
		if fact.given == "" {
			continue
		}
		if *fact.value, err = fact.parse(fact.given); err != nil {
			return v, refusal.InField(fact.field, err)
		}
	}
	copy(v.Country[:], country)
	if trial.Time != "" {
		if v.Time, err = input.Time(string(trial.Time)); err != nil {
			return v, refusal.InField("time", fmt.Errorf("time: %w", err))
		}
	}
	return v, nil
}
