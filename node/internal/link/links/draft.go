package links

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Draft is a link as a user asked for it, not yet validated.
type Draft struct {
	link.Options
	link.Name // an empty slug has one generated
	// Reuse asks for find-or-create: the owner's link with the same options, if there is one.
	Reuse bool
	// Host is the one by which the caller reached this service, or empty.
	Host string
	// Password is hashed by Create, unless PasswordHash is its hash already.
	Password string
	TTL      time.Duration // in place of ExpiresAt; 0 is none

	// The rest is for imports.
	CreatedAt   time.Time      // zero is now
	PastExpiry  bool           // allows an expiry that has passed
	Owner       auth.Principal // counts only if the caller is the admin
	KeepDeleted bool           // refuses a deleted slug even to its owner

	ticket *ticket // set by Agree
}

func (d Draft) hasSlug() bool { return strings.TrimSpace(d.Slug) != "" }

// Check returns the link that a draft describes, with no owner, or why Create
// would refuse it. It stores and reads nothing, so the slug may be taken.
func (s *Service) Check(draft Draft) (l link.Link, err error) {
	site, err := s.Site(draft.Domain)
	if err != nil {
		return l, domain.AsInput(err)
	}
	l = link.Link{Name: link.Name{Domain: site.Domain}, ID: newID(), CreatedAt: cmp.Or(draft.CreatedAt, s.clock.Now()).UTC().Truncate(time.Microsecond), Shared: draft.Reuse}
	var accepted link.Options
	if draft.PastExpiry {
		accepted.ExpiresAt = draft.ExpiresAt
	}
	wanted, err := s.wanted(draft)
	if err != nil {
		return l, err
	}
	if l.Options, err = s.checkOptions(wanted, accepted, draft.Host); err != nil {
		return l, err
	}
	if draft.hasSlug() {
		if l.Slug, err = input.SlugOn(l.Domain, draft.Slug); err == nil {
			err = refuseFile(site, l.Slug)
		}
	}
	if err != nil {
		return l, refusal.InField("slug", err)
	}
	if err = checkAliases(&l); err == nil && draft.Reuse && l.Slug == "" && len(l.Aliases) > 0 {
		err = refusal.InField("aliases", refusal.BadInput("a link with aliases needs a slug to be reused or imported"))
	}
	return l, err
}

func newID() uint64 { return max(1, rand.Uint64()) }

// checkOptions returns options in the form to store. A destination or expiry that equals accepted's is not
// judged again, so that a form that sends every field back can still retitle an expired or blocked link.
func (s *Service) checkOptions(o, accepted link.Options, requestHost string) (_ link.Options, err error) {
	if o.Destination == "" || o.Destination != accepted.Destination {
		if o.Destination, err = s.destination(o.Destination, requestHost); err != nil {
			return o, refusal.InField("destination", err)
		}
	}
	if !o.ExpiresAt.IsZero() && !o.ExpiresAt.Equal(accepted.ExpiresAt) && !o.ExpiresAt.After(s.clock.Now()) {
		return o, refusal.InField("expiresAt", input.PastExpiry(o.ExpiresAt))
	}
	if o.Title, err = input.Title(o.Title); err != nil {
		return o, refusal.InField("title", err)
	}
	if o.Tags, err = input.Tags(o.Tags); err != nil {
		return o, refusal.InField("tags", err)
	}
	o.Team = storedTeam(o.Team)
	if o.Behaviour, err = s.checkBehaviour(o, accepted, requestHost); err != nil {
		return o, err
	}
	o.RedirectStatus, err = redirectStatus(o.RedirectStatus)
	return o, refusal.InField("redirectStatus", err)
}

func (s *Service) destination(given, requestHost string) (string, error) {
	destination, err := s.rules.Destination(given, requestHost)
	if err != nil {
		return "", err
	}
	if entry, blocked := s.blocked.Blocks(destination); blocked {
		return "", refusal.BadInput("the destination is refused: %s is on this service's blocklist", entry).
			WithCode(code.DestinationBlocked).WithValues(code.Values{Value: entry})
	}
	return destination, nil
}

func redirectStatus(given int) (int, error) {
	status := cmp.Or(given, link.DefaultStatus)
	if !slices.Contains(link.RedirectStatuses(), status) {
		return 0, refusal.BadInput("redirectStatus is %d; use 301, 302, 307 or 308", given).WithCode(code.RedirectStatusInvalid)
	}
	return status, nil
}
