package visitor

import (
	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
)

// Logged is a click as another service recorded it.
type Logged struct {
	UserAgent, Referrer, Country string
	Query                        string // of the short link, as it was visited
}

// Reduce keeps of a logged click what Describe keeps of a request. Whether it was a bot's is the other service's to say.
func (l Logged) Reduce() client.VisitTraits {
	kept := client.VisitTraits{Detailed: true, Referrer: string(StoredValue(Referrer, l.Referrer))}
	if packed := parseAgent(l.UserAgent[:min(len(l.UserAgent), maxAgentBytes)]); packed != botAgent {
		kept.Browser, kept.System, kept.Device = AgentNames([]byte{byte(packed >> 8), byte(packed)})
	}
	if code := parseCountry([]byte(l.Country)); code != 0 {
		letters := code.letters()
		kept.Country = string(letters[:])
	}
	var query fasthttp.Args
	query.Parse(l.Query)
	fields := map[Dimension]*string{Source: &kept.Source, Campaign: &kept.Campaign, Medium: &kept.Medium}
	for trait := range Traits(appendTags(nil, &query)) {
		*fields[trait.Dimension()] = string(trait.Value())
	}
	return kept
}

// ImportedTraits returns the traits of an imported click, in the order of Describe's.
func ImportedTraits(given client.VisitTraits) []byte {
	packed := place(browsers, given.Browser)<<browserShift | place(systems, given.System)<<systemShift | place(devices, given.Device)
	traits := AppendTrait(nil, Agent, []byte{byte(packed >> 8), byte(packed)})
	if code := parseCountry([]byte(given.Country)); code != 0 {
		letters := code.letters()
		traits = AppendTrait(traits, Country, letters[:])
	}
	if given.Referrer != "" || !given.Detailed { // a referrer that is not known is among the other ones, and not direct
		traits = AppendTrait(traits, Referrer, StoredValue(Referrer, given.Referrer))
	}
	for i, text := range []string{given.Source, given.Campaign, given.Medium} {
		if text != "" {
			traits = appendText(traits, tags[i].dimension, []byte(text))
		}
	}
	return traits
}
