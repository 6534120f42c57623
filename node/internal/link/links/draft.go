package links

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
)

// Draft is a link as a user asked for it, not yet validated.
type Draft struct {
	api.Create
	// Host is the one by which the caller reached this service, or empty.
	Host string
	// IdempotencyKey, if set, makes a repeat of this draft by the same owner return the same link.
	IdempotencyKey string

	// The rest is for imports.
	CreatedAt   time.Time  // zero is now
	PastExpiry  bool       // allows an expiry that has passed
	Owner       link.Owner // counts only if the caller is the admin
	KeepDeleted bool       // refuses a deleted slug even to its owner
}

// Check returns the link that a draft describes, with no owner, or why Create
// would refuse it. It stores and reads nothing, so the slug may be taken.
func (s *Service) Check(draft Draft) (l link.Link, err error) {
	l = link.Link{
		ID: max(1, rand.Uint64()), CreatedAt: cmp.Or(draft.CreatedAt, now()).UTC().Truncate(time.Microsecond),
		ForwardQuery: draft.ForwardQuery, Shared: draft.Reuse,
	}
	if l.Destination, err = s.destination(draft.Destination, draft.Host); err != nil {
		return l, problem.InField("destination", err)
	}
	if strings.TrimSpace(draft.Slug) != "" {
		if l.Slug, err = input.Slug(draft.Slug); err != nil {
			return l, problem.InField("slug", err)
		}
	}
	if l.ExpiresAt, err = expiry(draft.ExpiresAt); err != nil {
		return l, problem.InField("expiresAt", err)
	}
	if l.Expired(now()) && !draft.PastExpiry {
		return l, pastExpiry(l.ExpiresAt)
	}
	if l.Title, err = input.Title(draft.Title); err != nil {
		return l, problem.InField("title", err)
	}
	if l.Tags, err = input.Tags(draft.Tags); err != nil {
		return l, problem.InField("tags", err)
	}
	l.RedirectStatus, err = redirectStatus(draft.RedirectStatus)
	return l, problem.InField("redirectStatus", err)
}

func (s *Service) destination(given, requestHost string) (string, error) {
	destination, err := s.rules.Destination(given, requestHost)
	if err != nil {
		return "", err
	}
	if entry, blocked := s.blocked.Blocks(destination); blocked {
		return "", problem.BadRequest("the destination is refused: %s is on this service's blocklist", entry).
			WithCode(code.DestinationBlocked).WithValues(code.Values{Value: entry})
	}
	return destination, nil
}

func expiry(given string) (time.Time, error) {
	if text := strings.TrimSpace(given); text == "" || strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	moment, err := input.Time(given)
	if err != nil {
		return time.Time{}, fmt.Errorf("expiresAt: %w", err)
	}
	if moment.IsZero() {
		// Stored, it would mean never.
		return time.Time{}, pastExpiry(moment)
	}
	return moment.Truncate(time.Microsecond), nil
}

func pastExpiry(moment time.Time) error {
	text := moment.Format(time.RFC3339)
	return problem.InField("expiresAt", problem.BadRequest("the expiry %s is in the past", text).
		WithCode(code.ExpiryPast).WithValues(code.Values{Value: text}))
}

func redirectStatus(given int) (int, error) {
	status := cmp.Or(given, link.DefaultStatus)
	if !slices.Contains(link.RedirectStatuses(), status) {
		return 0, problem.BadRequest("redirectStatus is %d; use 301, 302, 307 or 308", given).WithCode(code.RedirectStatusInvalid)
	}
	return status, nil
}

func now() time.Time { return time.Now().UTC() }
