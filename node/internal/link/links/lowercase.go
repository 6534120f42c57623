package links

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
)

// offerLowerCase is addLowerCase for a link that is stored already, and works in its own spelling whatever becomes of this.
func (s *Service) offerLowerCase(ctx context.Context, id uint64, name link.Name) {
	_ = s.addLowerCase(ctx, id, name)
}

// addLowerCase has the lower-case form of a link's mixed-case slug point at it, which lets a visit find it in any case.
// If that form points at another link, neither is meant more than the other, and it is withdrawn.
func (s *Service) addLowerCase(ctx context.Context, id uint64, name link.Name) error {
	lower := link.Name{Domain: name.Domain, Slug: input.LowerCase(name.Slug)}
	if lower == name || s.store.Level() < 2 {
		return nil
	}
	if _, reserved := input.SlugOn(lower.Domain, lower.Slug); reserved != nil {
		return nil //nolint:nilerr // no visit looks for that spelling
	}
	pointing := link.Alias{Slug: name.Slug, OfCase: true}.Encode()
	value, err := s.registers.Create(context.WithoutCancel(ctx), lower.Key(), pointing)
	for tries := 0; errors.Is(err, kv.ErrTaken) && tries < maxRivals; tries++ {
		alias, notAlias := link.DecodeAlias(value)
		// A link or an alias by that name stays, and so does a withdrawal.
		if notAlias != nil || alias.OfCase == (alias.Slug == "") || alias.Slug == name.Slug {
			return nil //nolint:nilerr // it is a link
		}
		rival, found, unread := s.lead(ctx, lower, value)
		switch {
		case unread != nil, found && rival.ID == id:
			return unread
		case found && !rival.Deleted:
			value, err = s.swap(ctx, lower, value, link.Alias{OfCase: true}.Encode())
		default:
			value, err = s.swap(ctx, lower, value, pointing)
		}
	}
	return err
}

var (
	generatedShape = regexp.MustCompile(`^[0-9A-Za-z]{4,12}$`)
	slugPart       = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
	// camelJoint is where the Q and R of QRCode end and its C begins.
	camelJoint = regexp.MustCompile(`([A-Z])([A-Z][a-z]{3})`)
)

// looksRandom reports a slug that another shortener may have generated: letters and digits that do not read as words.
func looksRandom(slug string) bool {
	if !generatedShape.MatchString(slug) {
		return false
	}
	parts := slugPart.FindAllString(camelJoint.ReplaceAllString(slug, "$1 $2"), -1)
	for _, part := range parts {
		if len(part) > 2 && part != strings.ToUpper(part) && !strings.ContainsAny(strings.ToLower(part), "aeiouy") {
			return true
		}
	}
	return 5*len(parts) > 2*len(slug)
}
