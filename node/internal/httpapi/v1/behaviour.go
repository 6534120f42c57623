package v1

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// viewBehaviour leaves out VisitsLeft, which takes a read.
func viewBehaviour(b *link.Behaviour) client.Behaviour {
	view := client.Behaviour{MaxVisits: b.MaxVisits, FallbackURL: b.FallbackURL, Rules: b.Rules, Split: b.Split, Card: b.Card}
	if !b.StartsAt.IsZero() {
		view.StartsAt = new(b.StartsAt)
	}
	if b.ReplaceQuery {
		view.QueryMode = client.QueryReplace
	}
	return view
}

// PublicView returns what anyone may read of a link that links.Service.Available accepts.
func PublicView(view client.Link) client.PublicLink {
	public := view.PublicLink
	if view.HasPassword || view.MaxVisits > 0 {
		public.Destination, public.DestinationHidden = "", true
	}
	return public
}

// draftBehaviour adds to a draft what a create asks for.
func draftBehaviour(draft *links.Draft, create client.Create) error {
	startsAt, startErr := readStart(create.StartsAt)
	replace, modeErr := readQueryMode(create.QueryMode)
	ttl, ttlErr := readTTL(create.TTL)
	draft.Password, draft.TTL = create.Password, ttl
	draft.Behaviour = link.Behaviour{
		StartsAt: startsAt, MaxVisits: create.MaxVisits, FallbackURL: create.FallbackURL,
		Rules: create.Rules, Split: create.Split, Card: create.Card, ReplaceQuery: replace,
	}
	return cmp.Or(startErr, modeErr, ttlErr)
}

// hashFunc is links.Service.HashPassword, or what stands in for it.
type hashFunc func(ctx context.Context, password string) (string, error)

// behaviourChange returns what an edit does to a link's behaviour. It hashes a new password, which is slow, so that the change itself is quick.
func behaviourChange(ctx context.Context, hashPassword hashFunc, edit client.Edit) (func(*link.Behaviour), error) {
	startsAt, startErr := readStart(edit.StartsAt.Value)
	replace, modeErr := readQueryMode(edit.QueryMode.Value)
	if err := cmp.Or(startErr, modeErr); err != nil {
		return nil, err
	}
	limit := client.Optional[uint64]{Set: edit.MaxVisits.Set}
	if given := edit.MaxVisits.Value; given != nil {
		if limit.Value = *given; limit.Value == 0 {
			return nil, noVisits()
		}
	}
	hash, err := hashPassword(ctx, edit.Password.Value)
	return func(b *link.Behaviour) {
		setIfGiven(&b.StartsAt, client.Optional[time.Time]{Value: startsAt, Set: edit.StartsAt.Set})
		setIfGiven(&b.PasswordHash, client.Optional[string]{Value: hash, Set: edit.Password.Set})
		setIfGiven(&b.ReplaceQuery, client.Optional[bool]{Value: replace, Set: edit.QueryMode.Set})
		setIfGiven(&b.MaxVisits, limit)
		setIfGiven(&b.FallbackURL, edit.FallbackURL)
		setIfGiven(&b.Rules, edit.Rules)
		setIfGiven(&b.Split, edit.Split)
		setIfGiven(&b.Card, edit.Card)
	}, err
}

func readStart(given client.TimeText) (time.Time, error) {
	if text := strings.TrimSpace(string(given)); text == "" || strings.EqualFold(text, "now") {
		return time.Time{}, nil
	}
	moment, err := input.Time(string(given))
	if err != nil {
		return moment, refusal.InField("startsAt", fmt.Errorf("startsAt: %w", err))
	}
	return moment.Truncate(time.Microsecond), nil
}

func readQueryMode(given string) (replace bool, err error) {
	mode := strings.ToLower(strings.TrimSpace(given))
	if mode != "" && mode != client.QueryAppend && mode != client.QueryReplace {
		err = refusal.InField("queryMode", refusal.BadInput("queryMode is %s; use append or replace", refusal.Quoted(given)))
	}
	return mode == client.QueryReplace, err
}

func readTTL(given string) (time.Duration, error) {
	if strings.TrimSpace(given) == "" {
		return 0, nil
	}
	ttl, err := duration.Parse(given)
	if err == nil && ttl == 0 {
		err = refusal.BadInput("the link would expire at once; leave ttl out for a link that never does").WithCode(code.DurationInvalid).About(given)
	}
	if err != nil {
		return 0, refusal.InField("ttl", fmt.Errorf("ttl: %w", err))
	}
	return ttl, nil
}

// noVisits refuses a limit of 0, by which some callers would mean no limit and others no visit.
func noVisits() error {
	return refusal.InField("maxVisits", refusal.BadInput("maxVisits must be 1 or more; null is no limit").WithCode(code.MaxVisitsInvalid))
}
