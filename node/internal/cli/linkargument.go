package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
)

// slugArgument is a slug, which may be given as its whole short link. It is decoded, and has no query or outer slashes.
type slugArgument string

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *slugArgument) UnmarshalText(text []byte) error {
	slug, _, _ := strings.Cut(strings.TrimSpace(string(text)), "?")
	slug, err := url.PathUnescape(strings.Trim(slug, "/"))
	if err != nil || slug == "." || slug == "" {
		return fmt.Errorf("%q is neither a slug nor a short link", text)
	}
	*s = slugArgument(slug)
	return nil
}

// LinkArgument is what the commands for one link embed.
type LinkArgument struct {
	Slug   slugArgument `arg:"" help:"A slug or a short link."`
	Domain string       `env:"-" placeholder:"HOST" help:"The slug's domain, if that is not the default one."`
	Connection

	slug string // as the API takes it
}

// findLink finds out which link a short link means. Run calls it before the command.
func (l *LinkArgument) findLink(ctx context.Context) {
	l.Domain, l.slug = l.Slug.resolve(ctx, l.Connection.client(), l.Domain)
}

func (l *LinkArgument) client() *client.Client { return l.Connection.client().OnDomain(l.Domain) }

// resolve returns the domain and the slug that an argument means. Only the cluster can tell
// de/katalog from go/katalog, or a registered host from another name of the default domain.
// A call that fails here is left for the command to meet again.
func (s slugArgument) resolve(ctx context.Context, node *client.Client, domain string) (_, slug string) {
	_, address, hasScheme := strings.Cut(string(s), "://")
	if !hasScheme {
		address = string(s)
	}
	host, path, hasPath := strings.Cut(address, "/")
	if !hasPath || !hasScheme && domain != "" && !strings.EqualFold(host, domain) {
		return domain, address
	}
	if !hasScheme && domain == "" {
		if _, err := node.Link(ctx, address); !isMissing(err) {
			return "", address
		}
	}
	_, err := node.OnDomain(host).Link(ctx, path)
	if !hasCode(err, code.DomainUnknown, code.HostInvalid, code.LevelTooLow) {
		domain = host
	} else if !hasScheme && host != "localhost" && !strings.ContainsAny(host, ".:") {
		return domain, address
	} else {
		_, err = node.OnDomain(domain).Link(ctx, path)
	}
	// What precedes the slug may be the path of --base-url. The link's own short URL must confirm that.
	for rest := path; isMissing(err) && strings.Contains(rest, "/"); {
		_, rest, _ = strings.Cut(rest, "/")
		if link, err := node.OnDomain(domain).Link(ctx, rest); err == nil && strings.HasSuffix(strings.TrimSuffix(link.ShortURL, escapeSlug(link.Slug))+rest, "/"+path) {
			return link.Domain, rest
		}
	}
	return domain, path
}

func escapeSlug(slug string) string {
	return strings.TrimPrefix(link.Name{Slug: slug}.ShortURL(""), "/")
}

func isMissing(err error) bool { return client.HasStatus(err, http.StatusNotFound) }

func hasCode(err error, causes ...code.Code) bool {
	why, ok := errors.AsType[*client.Problem](err)
	return ok && slices.Contains(causes, why.Code)
}

// label names a link in a table.
func label(domain, slug string) string { return link.Name{Domain: domain, Slug: slug}.Label() }
