package link

import (
	"maps"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/record"
	"github.com/slugring/slugring/node/internal/link/rule"
)

// Behaviour is the part of a link's options that package rule validates and applies.
type Behaviour = rule.Options

// putBehaviour writes equal options as equal bytes, since find-or-create hashes them.
func putBehaviour(r *record.Link, b *Behaviour) {
	r.StartsAt, r.MaxVisits, r.PriorVisits, r.PasswordHash = micros(b.StartsAt), b.MaxVisits, b.PriorVisits, b.PasswordHash
	r.FallbackUrl, r.ReplaceQuery = b.FallbackURL, b.ReplaceQuery
	r.CardTitle, r.CardDescription, r.CardImageUrl = b.Card.Title, b.Card.Description, b.Card.ImageURL
	for _, given := range b.Rules {
		c := given.If
		stored := &record.Rule{
			Destination: given.Destination, Systems: c.System, Devices: c.Device, Browsers: c.Browser, Languages: c.Language,
			Countries: c.Country, Networks: c.Network, After: string(c.After), Before: string(c.Before),
		}
		for _, name := range slices.Sorted(maps.Keys(c.Query)) {
			stored.Query = append(stored.Query, &record.Parameter{Name: name, Value: c.Query[name]})
		}
		r.Rules = append(r.Rules, stored)
	}
	for _, variant := range b.Split {
		r.Split = append(r.Split, &record.Variant{Destination: variant.Destination, Weight: uint32(variant.Weight)})
	}
}

func behaviourOf(r *record.Link) Behaviour {
	b := Behaviour{
		StartsAt: fromMicros(r.StartsAt), MaxVisits: r.MaxVisits, PriorVisits: r.PriorVisits, PasswordHash: r.PasswordHash,
		FallbackURL: r.FallbackUrl, ReplaceQuery: r.ReplaceQuery,
		Card: client.Card{Title: r.CardTitle, Description: r.CardDescription, ImageURL: r.CardImageUrl},
	}
	for _, stored := range r.Rules {
		c := client.Conditions{
			System: stored.Systems, Device: stored.Devices, Browser: stored.Browsers, Language: stored.Languages,
			Country: stored.Countries, Network: stored.Networks, After: client.TimeText(stored.After), Before: client.TimeText(stored.Before),
		}
		if len(stored.Query) > 0 {
			c.Query = map[string]string{}
		}
		for _, parameter := range stored.Query {
			c.Query[parameter.Name] = parameter.Value
		}
		b.Rules = append(b.Rules, client.Rule{If: c, Destination: stored.Destination})
	}
	for _, variant := range r.Split {
		b.Split = append(b.Split, client.Variant{Destination: variant.Destination, Weight: int(variant.Weight)})
	}
	return b
}
