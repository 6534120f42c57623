package v1

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

// decodeSlugs undoes the percent-encoding with which other services export
// slugs. No slug can hold a %, so the encoded spelling has no other meaning.
func (j job) decodeSlugs(items []item) {
	if !j.importing {
		return
	}
	for i := range items {
		if decoded, err := url.PathUnescape(items[i].given.Slug); err == nil && utf8.ValidString(decoded) {
			items[i].given.Slug = decoded
		}
	}
}

// draft returns what to create. An import's draft is harmless to create twice:
// it has a slug, or else it finds or creates.
func (j job) draft(given client.BatchLink) (draft links.Draft, err error) {
	draft, err = Draft(given.Create, j.host)
	switch err = cmp.Or(err, j.checkKeep(given.Keep)); {
	case err != nil:
		return draft, err
	case !j.importing && (given.CreatedAt != "" || given.Clicks > 0 || given.VisitsLeft != nil || given.PasswordHash != ""):
		return draft, refusal.BadInput(`visitsLeft, passwordHash, createdAt and clicks need a batch with "import": true`)
	case !j.importing:
		return draft, nil
	case given.Clicks > client.MaxClicks:
		return draft, refusal.InField("clicks", refusal.BadInput("clicks is over %d", uint64(client.MaxClicks)))
	case given.Password != "" && given.PasswordHash != "":
		return draft, refusal.InField("passwordHash", refusal.BadInput("send either password or passwordHash"))
	case given.CreatedAt != "":
		if draft.CreatedAt, err = input.Time(given.CreatedAt); err != nil {
			return draft, refusal.InField("createdAt", fmt.Errorf("createdAt: %w", err))
		}
	}
	draft.PasswordHash, draft.PriorVisits = given.PasswordHash, min(given.MaxVisits, given.Clicks)
	if given.VisitsLeft != nil {
		draft.PriorVisits = given.MaxVisits - min(given.MaxVisits, *given.VisitsLeft)
	}
	draft.PastExpiry, draft.KeepDeleted = true, true
	draft.Team = cmp.Or(draft.Team, j.caller.DefaultTeam()) // as Create does, so that differences sees none
	draft.Reuse = strings.TrimSpace(given.Slug) == ""
	return draft, nil
}

// refuseOtherLink returns nil if the link that holds a draft's slug is the one that the draft would make.
func (j job) refuseOtherLink(draft links.Draft, holder link.Link) error {
	wanted, err := j.links.Check(draft)
	switch {
	case err != nil:
		return err
	case !holder.OwnedBy(j.caller):
		return slugConflict(code.SlugTaken, wanted.Slug, "the slug is taken by a link of another owner")
	case holder.Deleted:
		return slugConflict(code.SlugDeleted, wanted.Slug,
			"the link with this slug was deleted, and an import does not bring it back; slugring shorten --slug does")
	case holder.Destination != wanted.Destination:
		return slugConflict(code.SlugTaken, wanted.Slug, "the slug is taken by a link to %.200s", holder.Destination)
	}
	return nil
}

// markDifferences tells an import which of its values a link that was there already did not take.
func (j job) markDifferences(items []item, results []client.BatchResult) {
	if !j.importing {
		return
	}
	firstTotal := map[uint64]uint64{} // by link ID
	for i, it := range items {
		if it.err != nil {
			continue
		}
		if it.found && !j.updating {
			results[i].Differs = j.differences(it.given, *results[i].Link)
		}
		// A link keeps only the highest of the totals that it is given.
		if first := firstTotal[it.link.ID]; first == 0 {
			firstTotal[it.link.ID] = it.given.Clicks
		} else if it.given.Clicks != 0 && it.given.Clicks != first {
			results[i].Differs = append(results[i].Differs, "clicks")
		}
	}
}

func (j job) differences(given client.BatchLink, stored client.Link) []string {
	draft, err := j.draft(given)
	if err != nil {
		return nil
	}
	wanted, err := j.links.Check(draft)
	if err != nil { // its destination was blocked a moment ago
		return nil
	}
	return linkfile.FingerprintOf(View("", wanted)).Differences(linkfile.FingerprintOf(stored))
}

// importClicks gives links their old totals. A link that was there already takes
// its row's total only if it has fewer clicks, as after an interruption. Otherwise
// importing a cluster's own export would count its clicks twice.
func (j job) importClicks(ctx context.Context, items []item) {
	var owed, found []*item
	var ids []uint64
	for i := range items {
		switch it := &items[i]; {
		case it.err != nil || it.given.Clicks == 0:
		case it.found:
			found, ids = append(found, it), append(ids, it.link.ID)
		default:
			owed = append(owed, it)
		}
	}
	counted, err := clicks.Totals(ctx, j.store, ids)
	for i, it := range found {
		if it.err = err; err == nil && counted[i] < it.given.Clicks {
			owed = append(owed, it)
		}
	}
	totals := make([]clicks.Imported, len(owed))
	for i, it := range owed {
		totals[i] = clicks.Imported{Link: it.link.ID, Clicks: it.given.Clicks}
	}
	for _, failed := range clicks.Import(ctx, j.store, totals) {
		owed[failed].err = kv.ErrUnavailable
	}
}
