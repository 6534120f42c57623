package v1

import (
	"context"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// prepare gives each item its draft, or else its error. An error of its own means that no link was stored.
func (j job) prepare(ctx context.Context, items []item) error {
	drafts, locked := make([]*links.Draft, len(items)), map[string][]*item{}
	for i := range items {
		it := &items[i]
		if it.err == nil {
			it.draft, it.err = j.draft(it.given)
		}
		if it.err != nil {
			continue
		}
		if drafts[i] = &it.draft; it.draft.Password != "" {
			locked[it.draft.Password] = append(locked[it.draft.Password], it)
		}
	}
	if len(locked) > client.MaxBatchPasswords {
		return refusal.New(refusal.TooLarge, "a batch takes at most %d different passwords, since each is slow to hash; send the rest in another", client.MaxBatchPasswords)
	}
	if j.dryRun {
		return nil
	}
	if j.once.Key != "" {
		if err := j.links.Agree(ctx, j.caller, j.once, drafts); err != nil {
			return err
		}
	}
	// One after another, since the parallel creates would overflow the hasher's queue and crowd out those who sign in.
	for password, sharing := range locked {
		hash, err := j.links.HashPassword(ctx, password)
		for _, it := range sharing {
			it.draft.PasswordHash, it.err = hash, err
		}
	}
	return nil
}

// addVisitsLeft reads the counters only of the links that were there already.
func (j job) addVisitsLeft(items []item, results []client.BatchResult) {
	var found []link.Link
	var views []*client.Link
	for i := range items {
		switch it := &items[i]; {
		case it.err != nil || it.link.MaxVisits == 0:
		case it.found:
			found, views = append(found, it.link), append(views, results[i].Link)
		default:
			results[i].Link.VisitsLeft = new(it.link.Allowance())
		}
	}
	left, _ := j.links.VisitsLeft(found...) // the links are shown without it
	for i, view := range views {
		view.VisitsLeft = left[i]
	}
}
