// Package rule is what a link does besides redirecting everyone to one destination: its rules, split,
// start, fallback, password, visit limit and card. It validates them, compiles them to a plan for the
// cache, and chooses a visit's destination. It does no I/O, and imports only input, refusal and client.
package rule

import (
	"iter"
	"time"

	"github.com/slugring/slugring/node/client"
)

// Options are the part of a link's options that this package knows. With the zero value a link is plain.
type Options struct {
	StartsAt  time.Time // zero is at once
	MaxVisits uint64    // 0 is no limit
	// PriorVisits were spent before the link was imported, and count against MaxVisits.
	PriorVisits  uint64
	PasswordHash string
	FallbackURL  string
	Rules        []client.Rule
	Split        []client.Variant
	Card         client.Card
	ReplaceQuery bool
}

// IsPlain reports whether no option is set.
func (o *Options) IsPlain() bool {
	return o.StartsAt.IsZero() && o.MaxVisits == 0 && o.PriorVisits == 0 && o.PasswordHash == "" && o.FallbackURL == "" &&
		len(o.Rules) == 0 && len(o.Split) == 0 && o.Card == client.Card{} && !o.ReplaceQuery
}

// Concealed reports whether only a visitor who is let through may learn where the link leads.
func (o *Options) Concealed() bool { return o.MaxVisits > 0 || o.PasswordHash != "" }

// Started reports whether the link's start has come.
func (o *Options) Started(now time.Time) bool { return o.StartsAt.IsZero() || !now.Before(o.StartsAt) }

// Allowance returns how many visits the link's counter may grant, if the link has a limit.
func (o *Options) Allowance() uint64 { return o.MaxVisits - min(o.MaxVisits, o.PriorVisits) }

// OtherDestinations yields every destination of the link but its main one.
func (o *Options) OtherDestinations() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, rule := range o.Rules {
			if !yield(rule.Destination) {
				return
			}
		}
		for _, variant := range o.Split {
			if !yield(variant.Destination) {
				return
			}
		}
		if o.FallbackURL != "" {
			yield(o.FallbackURL)
		}
	}
}
