package links

import (
	"context"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth/password"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/limit"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/refusal"
	"golang.org/x/sync/errgroup"
)

// MaxPasswordBytes bounds a link's password.
const MaxPasswordBytes = 256

// unhashed stands for the hash in a link that is only checked. No password fits it.
const unhashed = "?"

// passwordHash matches what password.Hasher writes, within the costs that it accepts.
var passwordHash = regexp.MustCompile(`^\$argon2id\$v=19\$m=[1-5]?\d{4},t=[1-8],p=1\$[A-Za-z0-9+/]{22}\$[A-Za-z0-9+/]{43}$`)

// Gates are what a link's password, visit limit and rules need of the node.
type Gates struct {
	Passwords      *password.Hasher
	Counters       *limit.Counters
	KnowsCountries bool
}

// wanted returns a draft's options with its TTL and password in them, the password as a placeholder.
func (s *Service) wanted(draft Draft) (o link.Options, err error) {
	if o = draft.Options; draft.TTL != 0 {
		if !o.ExpiresAt.IsZero() {
			return o, refusal.InField("ttl", refusal.BadInput("ttl stands in place of expiresAt; send one of them"))
		}
		o.ExpiresAt = s.clock.Now().Add(draft.TTL).UTC().Truncate(time.Microsecond)
	}
	if draft.Password != "" && o.PasswordHash == "" {
		o.PasswordHash, err = unhashed, checkPassword(draft.Password)
	} else if o.PasswordHash != "" && !passwordHash.MatchString(o.PasswordHash) {
		err = refusal.InField("passwordHash", refusal.BadInput("passwordHash is not a hash from slugring's export; give the password itself"))
	}
	if err == nil && draft.Reuse {
		err = refuseReuse(draft)
	}
	return o, err
}

// refuseReuse refuses the options with which find-or-create would never find, or would give one limited link to many.
func refuseReuse(draft Draft) error {
	const instead = "; leave reuse out, and send an Idempotency-Key to make the create safe to repeat"
	switch imported := draft.PastExpiry; {
	case imported && (draft.Password != "" || draft.TTL != 0):
		return refusal.InField("slug", refusal.BadInput("an imported link with a password or a ttl needs a slug, so that importing it again finds it"))
	case draft.Password != "":
		return refusal.InField("password", refusal.BadInput("reuse cannot find a link by its password"+instead))
	case draft.TTL != 0:
		return refusal.InField("ttl", refusal.BadInput("with ttl each request has another expiry, so reuse would find nothing"+instead))
	case !imported && draft.MaxVisits > 0:
		return refusal.InField("maxVisits", refusal.BadInput("reuse could return a link that is used up"+instead))
	}
	return nil
}

func (s *Service) checkBehaviour(o, accepted link.Options, requestHost string) (link.Behaviour, error) {
	changed := !o.StartsAt.Equal(accepted.StartsAt) || !o.ExpiresAt.Equal(accepted.ExpiresAt)
	if changed && !o.StartsAt.IsZero() && !o.ExpiresAt.IsZero() && !o.StartsAt.Before(o.ExpiresAt) {
		return o.Behaviour, refusal.InField("startsAt", refusal.BadInput("the link would start at %s and expire at %s, so it would never work",
			o.StartsAt.Format(time.RFC3339), o.ExpiresAt.Format(time.RFC3339)).WithCode(code.StartAfterExpiry))
	}
	if o.IsPlain() {
		return link.Behaviour{}, nil
	}
	checker := rule.Checker{
		KnowsCountries: s.gates.KnowsCountries,
		Destination:    func(given string) (string, error) { return s.destination(given, requestHost) },
	}
	return checker.Check(o.Behaviour, accepted.Behaviour)
}

// checkPassword refuses what a visitor could not type into the form.
func checkPassword(given string) (err error) {
	switch {
	case len(given) > MaxPasswordBytes:
		err = refusal.BadInput("the password has %d bytes, and the limit is %d", len(given), MaxPasswordBytes).
			WithCode(code.PasswordTooLong).Over(len(given), MaxPasswordBytes)
	case !utf8.ValidString(given):
		err = refusal.BadInput("the password is not valid UTF-8").WithCode(code.NotUTF8)
	case strings.TrimSpace(given) == "":
		err = refusal.BadInput("the password is only white space")
	case strings.ContainsFunc(strings.TrimSpace(given), unicode.IsControl):
		err = refusal.BadInput("the password holds a line break or another control character")
	}
	return refusal.InField("password", err)
}

// HashPassword returns the value of Options.PasswordHash for a password, which is empty for none.
// White space around a password does not count, since phones and pasting add it.
func (s *Service) HashPassword(ctx context.Context, given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if err := checkPassword(given); err != nil {
		return "", err
	}
	if s.gates.Passwords == nil { // a dry run
		return unhashed, nil
	}
	return s.gates.Passwords.Hash(ctx, strings.TrimSpace(given))
}

// VisitsLeft returns, for each link, how many visits it has left: nil if it has no limit, or if its counter cannot be read.
// The error tells of the latter.
func (s *Service) VisitsLeft(links ...link.Link) ([]*uint64, error) {
	const atOnce = 64
	left := make([]*uint64, len(links))
	reads, failed := errgroup.WithContext(context.Background())
	reads.SetLimit(atOnce)
	for i := range links {
		// After a failure each further read could wait for its timeout.
		if l := &links[i]; l.MaxVisits > 0 && failed.Err() == nil {
			reads.Go(func() error {
				count, err := s.gates.Counters.Left(l.ID, l.Allowance())
				if err == nil {
					left[i] = &count
				}
				return err
			})
		}
	}
	return left, reads.Wait()
}

func (s *Service) usedUp(l link.Link) bool {
	left, _ := s.VisitsLeft(l)
	return left[0] != nil && *left[0] == 0
}

// Preview returns a link as an edit would leave it, and stores nothing. The arguments are as for Edit.
func (s *Service) Preview(l link.Link, change func(*link.Options), requestHost string) (_ link.Link, err error) {
	wanted := l.Options
	change(&wanted)
	l.Options, err = s.checkOptions(wanted, l.Options, requestHost)
	return l, err
}
