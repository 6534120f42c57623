package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

// A link's fields have no environment variables: one left set would change every link.

type shortenCommand struct {
	Destination    string         `arg:"" name:"url" help:"Where the link leads."`
	Slug           string         `env:"-" help:"A slug of your own (default: generated)."`
	ExpiresAt      string         `env:"-" aliases:"expires" placeholder:"TIME" help:"When it stops working, such as 2030-01-31 or 2030-01-31T18:00:00+01:00."`
	Title          string         `env:"-" help:"A note for yourself."`
	Tag            []string       `env:"-" aliases:"tags" help:"Tags to find it by."`
	RedirectStatus int            `env:"-" placeholder:"302" help:"301, 302, 307 or 308."`
	ForwardQuery   bool           `env:"-" help:"Append each visitor's query to the destination."`
	Team           string         `env:"-" placeholder:"NAME" help:"The team that it belongs to (default: the key's)."`
	Domain         string         `env:"-" placeholder:"HOST" help:"A registered domain (default: the default domain)."`
	Alias          []string       `env:"-" sep:"none" placeholder:"SLUG" help:"Another slug that leads to it. May be repeated."`
	ForwardPath    bool           `env:"-" help:"Pass on what follows the slug: it fills {path} in the destination, or else is appended."`
	Reuse          bool           `env:"-" help:"Return the link that the same request made before, if there is one."`
	TTL            string         `env:"-" placeholder:"DURATION" help:"How long it works, such as 12h or 30d, in place of --expires-at."`
	IdempotencyKey string         `env:"-" placeholder:"KEY" help:"Makes the command safe to run again within 24 hours."`
	Behaviour      behaviourFlags `embed:""`
	Connection
}

func (*shortenCommand) Help() string {
	return `Examples:

    slugring shorten https://example.com/pricing
    slugring shorten https://example.com/sale --slug sale --tag spring --expires-at 2030-04-01`
}

func (s *shortenCommand) Run(c *console) error {
	create := client.Create{
		Destination: s.Destination, Slug: s.Slug, ExpiresAt: s.ExpiresAt, Title: s.Title, Tags: s.Tag,
		RedirectStatus: s.RedirectStatus, ForwardQuery: s.ForwardQuery, Reuse: s.Reuse, Team: s.Team, TTL: s.TTL, IdempotencyKey: s.IdempotencyKey,
		Domain: s.Domain, Aliases: s.Alias, ForwardPath: s.ForwardPath,
	}
	if err := s.Behaviour.addToCreate(c, &create); err != nil {
		return err
	}
	link, err := s.client().Create(c.ctx, create)
	if err != nil {
		return err
	}
	if s.JSON {
		return c.printJSON(link)
	}
	_, err = fmt.Fprintln(c.stdout, link.ShortURL)
	if link.ManageToken != "" {
		fmt.Fprintf(c.stderr, "To edit or delete it, keep this; it is not shown again: --token %s\n", link.ManageToken)
	}
	return err
}

type showCommand struct {
	LinkArgument
}

func (*showCommand) Help() string { return "Example:\n\n    slugring show sale --token $TOKEN" }

func (s *showCommand) Run(c *console) error {
	link, err := s.client().Link(c.ctx, s.slug)
	if err != nil {
		return err
	}
	return c.printLink(link, s.JSON)
}

func (c *console) printLink(link client.Link, asJSON bool) error {
	owned := !link.CreatedAt.IsZero()
	if asJSON && owned {
		return c.printJSON(link)
	} else if asJSON {
		return c.printJSON(link.PublicLink)
	}
	expires := "never"
	if link.ExpiresAt != nil {
		expires = link.ExpiresAt.Format(time.RFC3339)
	}
	if link.DestinationHidden {
		link.Destination = "hidden: the link has a password or a limit on visits"
	}
	rows := [][]string{{"Short URL", link.ShortURL}, {"Destination", link.Destination}, {"Expires", expires}}
	if link.Blocked {
		rows = append(rows, []string{"Blocked", "yes: its destination is on the blocklist, so visits get 410"})
	}
	if owned {
		rows = append(rows, [][]string{
			{"Created", link.CreatedAt.Format(time.RFC3339)},
			{"Title", cmp.Or(link.Title, "-")},
			{"Tags", cmp.Or(strings.Join(link.Tags, ", "), "-")},
			{"Redirect status", strconv.Itoa(link.RedirectStatus)},
			{"Forward query", strconv.FormatBool(link.ForwardQuery)},
			{"Forward path", strconv.FormatBool(link.ForwardPath)},
			{"Aliases", cmp.Or(strings.Join(link.Aliases, " "), "-")},
			{"Owner", cmp.Or(link.Owner, "anonymous")},
			{"Team", cmp.Or(link.Team, "-")},
		}...)
		rows = append(rows, behaviourRows(link)...)
	}
	return c.printTable(rows)
}

type editCommand struct {
	LinkArgument
	Destination    *string        `env:"-" placeholder:"URL" help:"Where the link leads."`
	ExpiresAt      *string        `env:"-" aliases:"expires" placeholder:"TIME" help:"When it stops working, or never."`
	Title          *string        `env:"-" placeholder:"TEXT" help:"A note for yourself."`
	Tag            *[]string      `env:"-" aliases:"tags" placeholder:"TAG,..." help:"Tags in place of its present ones; \"\" for none."`
	RedirectStatus *int           `env:"-" placeholder:"302" help:"301, 302, 307 or 308."`
	ForwardQuery   *bool          `env:"-" negatable:"" help:"Append each visitor's query to the destination."`
	Team           *string        `env:"-" placeholder:"NAME" help:"Move it to this team, or with - out of its team."`
	Alias          []string       `env:"-" sep:"none" placeholder:"SLUG" help:"An alias, in place of its present ones. May be repeated; \"\" for none."`
	ForwardPath    *bool          `env:"-" negatable:"" help:"Pass on what follows the slug."`
	Behaviour      behaviourFlags `embed:""`
}

func (*editCommand) Help() string {
	return `What you leave out stays as it is, and "" removes a rule or a limit. Examples:

    slugring edit sale --destination https://example.com/summer --token $TOKEN
    slugring edit sale --expires-at never --tag summer,shop --token $TOKEN`
}

func (e *editCommand) Run(c *console) error {
	edit := client.Edit{
		Destination: ifGiven(e.Destination), ExpiresAt: ifGiven((*client.TimeText)(e.ExpiresAt)), Title: ifGiven(e.Title),
		Tags: ifGiven(e.Tag), RedirectStatus: ifGiven(e.RedirectStatus), ForwardQuery: ifGiven(e.ForwardQuery), Team: ifGiven(e.Team),
		ForwardPath: ifGiven(e.ForwardPath), Aliases: client.Optional[[]string]{Value: e.Alias, Set: e.Alias != nil},
	}
	var present client.Link
	if e.Behaviour.changesCard() { // an edit replaces the whole card
		var err error
		if present, err = e.client().Link(c.ctx, e.slug); err != nil {
			return err
		}
	}
	if err := e.Behaviour.addTo(c, &edit, present.Card); err != nil {
		return err
	}
	if edit.IsEmpty() {
		return errors.New("nothing to change. Pass --destination, --expires-at, --title, --tag, or another flag of slugring edit --help")
	}
	link, err := e.client().Edit(c.ctx, e.slug, edit)
	if err != nil {
		return err
	}
	return c.printLink(link, e.JSON)
}

func ifGiven[T any](flag *T) client.Optional[T] {
	if flag == nil {
		return client.Optional[T]{}
	}
	return client.Some(*flag)
}

type deleteCommand struct {
	LinkArgument
	Purge bool `env:"-" help:"Erase the link and its clicks now and for good, even if it is deleted already."`
}

func (*deleteCommand) Help() string {
	return "Only the link's owner or the admin can use its slug again. Example:\n\n    slugring delete sale --token $TOKEN"
}

func (d *deleteCommand) Run(c *console) error {
	slug := d.slug
	remove, done := d.client().Delete, "Deleted "
	if d.Purge {
		if err := d.checkRelease(c.ctx, "--purge"); err != nil {
			return err
		}
		remove, done = d.client().Purge, "Purged "
	}
	if err := remove(c.ctx, slug); err != nil {
		return err
	}
	return c.printDone(d.JSON, map[string]string{"deleted": slug}, done+slug+".")
}
