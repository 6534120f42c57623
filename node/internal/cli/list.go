package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/links"
)

const maxListed = 100_000

type listCommand struct {
	Words   []string `arg:"" optional:"" help:"Words that the slug, destination, title and tags must hold, or a short link."`
	Search  string   `env:"-" short:"q" aliases:"query" placeholder:"WORDS" help:"The same, as a flag."`
	Tag     []string `env:"-" placeholder:"TAG" help:"Only links with all these tags."`
	Team    string   `env:"-" placeholder:"NAME" help:"Only this team's links, or with - those that have no team."`
	Domain  string   `env:"-" placeholder:"HOST" help:"Only this domain's links; default is the default domain."`
	Owner   string   `env:"-" placeholder:"key:NAME" help:"Only the links that admin, key:NAME or user:EMAIL made."`
	Deleted bool     `env:"-" aliases:"trash" help:"List the trash, last deleted first."`
	Sort    string   `env:"-" default:"created" enum:"created,clicks" help:"Newest first, or most clicked first (default: ${default})."`
	Clicks  bool     `env:"-" aliases:"with-clicks" help:"Show each link's clicks, as --sort clicks does."`
	Partial bool     `env:"-" help:"Show what can be read while some partitions lack a majority."`
	Limit   int      `default:"50" help:"The most links to show."`
	Cursor  string   `env:"-" help:"Go on from where an earlier list stopped."`
	Connection
}

func (*listCommand) Help() string {
	return `An API key lists its own links or its team's, and the admin token all. Examples:

    slugring list --token $TOKEN
    slugring list annual report --tag finance --token $TOKEN
    slugring list --team marketing --deleted --token $TOKEN`
}

func (l *listCommand) Run(c *console) error {
	if l.Limit < 1 || l.Limit > maxListed {
		return fmt.Errorf("--limit is %d; use 1 to %d, or `slugring export` for every link", l.Limit, maxListed)
	}
	if err := l.checkTeamFilter(c.ctx, l.Team); err != nil {
		return err
	}
	if l.Deleted {
		if err := l.checkRelease(c.ctx, "--deleted"); err != nil {
			return err
		}
	}
	list, err := l.gather(c)
	if err != nil {
		return err
	}
	if l.JSON {
		return c.printJSON(list)
	}
	if list.Partial {
		fmt.Fprintln(c.stderr, "Some nodes did not answer, so links may be missing, outdated or deleted since.")
	}
	if len(list.Links) == 0 {
		fmt.Fprintln(c.stderr, "No links.")
		return nil
	}
	rows := [][]string{{"SLUG", "CREATED", "TEAM", "TAGS", "TITLE", "DESTINATION"}}
	if l.Deleted {
		rows[0][1] = "DELETED"
	}
	for _, link := range list.Links {
		destination := link.Destination
		if link.ExpiresAt != nil && link.ExpiresAt.Before(time.Now()) {
			destination += " (expired)"
		}
		if link.Blocked {
			destination += " (blocked)"
		}
		rows = append(rows, []string{
			label(link.Domain, link.Slug), cmp.Or(link.DeletedAt, link.CreatedAt).Format(time.DateOnly), cell(link.Team),
			cell(strings.Join(link.Tags, ",")), cell(link.Title), destination,
		})
	}
	if !slices.ContainsFunc(list.Links, func(link client.Link) bool { return link.Team != "" }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	if slices.ContainsFunc(list.Links, func(link client.Link) bool { return link.Clicks != nil }) {
		rows[0] = slices.Insert(rows[0], 1, "CLICKS")
		for i, link := range list.Links {
			clicks := "?"
			if link.Clicks != nil {
				clicks = grouped(*link.Clicks)
			}
			rows[i+1] = slices.Insert(rows[i+1], 1, clicks)
		}
	}
	err = c.printTable(rows)
	if list.NextCursor != nil {
		fmt.Fprintf(c.stderr, "There may be more: raise --limit, or go on with --cursor=%s\n", *list.NextCursor)
	}
	return err
}

// gather reads on until it has Limit links, since a search's pages may be short.
func (l *listCommand) gather(c *console) (client.LinkPage, error) {
	node, list := l.client().OnDomain(l.Domain), client.LinkPage{Links: []client.Link{}, NextCursor: &l.Cursor}
	for list.NextCursor != nil && len(list.Links) < l.Limit {
		page, err := node.List(c.ctx, client.ListQuery{
			Text: strings.Join(append(l.Words, l.Search), " "), Tags: l.Tag, Cursor: *list.NextCursor,
			Team: l.Team, Owner: l.Owner, Deleted: l.Deleted, Sort: l.Sort, WithClicks: l.Clicks || l.Sort == client.SortByClicks,
			Limit: min(l.Limit-len(list.Links), links.MaxPageLinks), AllowPartial: l.Partial,
		})
		if err != nil {
			return list, err
		}
		list = client.LinkPage{Links: append(list.Links, page.Links...), NextCursor: page.NextCursor, AsOf: page.AsOf, Partial: list.Partial || page.Partial}
	}
	return list, nil
}

// cell fits text to a column.
func cell(text string) string {
	const width = 32
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return cmp.Or(text, "-")
}
