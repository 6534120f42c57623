package v1

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// updatable copies each field that an update can change, by its name in BatchLink.Keep.
var updatable = map[string]func(to, from *link.Options){
	"destination":      func(to, from *link.Options) { to.Destination = from.Destination },
	"title":            func(to, from *link.Options) { to.Title = from.Title },
	"tags":             func(to, from *link.Options) { to.Tags = from.Tags },
	"expiresAt":        func(to, from *link.Options) { setTime(&to.ExpiresAt, from.ExpiresAt) },
	"redirectStatus":   func(to, from *link.Options) { to.RedirectStatus = from.RedirectStatus },
	"forwardQuery":     func(to, from *link.Options) { to.ForwardQuery = from.ForwardQuery },
	"forwardPath":      func(to, from *link.Options) { to.ForwardPath = from.ForwardPath },
	"aliases":          func(to, from *link.Options) { to.Aliases = from.Aliases },
	"team":             func(to, from *link.Options) { to.Team = from.Team },
	"startsAt":         func(to, from *link.Options) { setTime(&to.StartsAt, from.StartsAt) },
	"maxVisits":        func(to, from *link.Options) { to.MaxVisits = from.MaxVisits },
	"hasPassword":      func(to, from *link.Options) { to.PasswordHash = from.PasswordHash },
	"fallbackUrl":      func(to, from *link.Options) { to.FallbackURL = from.FallbackURL },
	"rules":            func(to, from *link.Options) { to.Rules = from.Rules },
	"split":            func(to, from *link.Options) { to.Split = from.Split },
	"queryMode":        func(to, from *link.Options) { to.ReplaceQuery = from.ReplaceQuery },
	"card.title":       func(to, from *link.Options) { to.Card.Title = from.Card.Title },
	"card.description": func(to, from *link.Options) { to.Card.Description = from.Card.Description },
	"card.imageUrl":    func(to, from *link.Options) { to.Card.ImageURL = from.Card.ImageURL },
}

// setTime passes over the fraction of a second that a spreadsheet drops.
func setTime(to *time.Time, from time.Time) {
	if to.Sub(from).Abs() >= time.Second {
		*to = from
	}
}

func (j job) checkKeep(keep []string) error {
	for _, name := range keep {
		if !j.updating {
			return refusal.InField("keep", refusal.BadInput(`keep needs a batch with "update": true`))
		}
		if updatable[name] == nil {
			return refusal.InField("keep", refusal.BadInput("keep has %s; it takes %q", refusal.Quoted(name), slices.Sorted(maps.Keys(updatable))))
		}
	}
	return nil
}

// update gives the link that has an item's slug the item's values. It is not done if there is no such link for the caller to change.
func (j job) update(ctx context.Context, it *item) (done bool, err error) {
	name, err := j.links.StoredName(it.draft.Name)
	if err != nil {
		return false, nil //nolint:nilerr // the create finds a link with no slug, and explains a bad one
	}
	held, err := j.links.Get(ctx, name)
	switch {
	case err != nil && refusal.Of(err) == nil, refusal.Is(err, refusal.Unavailable):
		return true, err
	case err != nil || !held.OwnedBy(j.caller):
		return false, nil //nolint:nilerr // as above
	case held.Shown() != name:
		return true, slugConflict(code.SlugTaken, name.Slug, "the slug is an alias of %q; update that link under its own slug", held.Shown().Slug)
	}
	// Only a create checks a password's hash. It also refuses what an edit lets stay, such as a destination that is blocked by now.
	checked, err := j.links.Check(it.draft)
	if why := refusal.Of(err); why != nil && (why.Field == "password" || why.Field == "passwordHash") {
		return true, err
	}
	wanted := it.draft.Options
	if it.draft.Password != "" && j.dryRun {
		wanted.PasswordHash = "not hashed"
	}
	if err == nil && slices.Equal(slices.Sorted(slices.Values(checked.Aliases)), slices.Sorted(slices.Values(held.OtherSlugs()))) {
		wanted.Aliases = held.Aliases
	}
	change := func(o *link.Options) {
		for name, set := range updatable {
			if !slices.Contains(it.given.Keep, name) {
				set(o, &wanted)
			}
		}
	}
	if it.link, err = j.links.Preview(held, change, j.host); err != nil {
		return true, err
	}
	it.found, it.changed = true, changes(held, it.link)
	if len(it.changed) == 0 {
		it.link = held
	} else if !j.dryRun {
		it.link, err = j.links.Edit(ctx, j.caller, held, change, j.host, links.AnyVersion)
	}
	return true, err
}

// changes returns the JSON names of the fields in which two states of a link differ.
func changes(before, after link.Link) (names []string) {
	if before.Destination != after.Destination {
		names = append(names, "destination")
	}
	names = append(names, linkfile.FingerprintOf(View("", after)).Differences(linkfile.FingerprintOf(View("", before)))...)
	if before.PasswordHash != after.PasswordHash && !slices.Contains(names, "hasPassword") {
		names = append(names, "password")
	}
	return names
}
