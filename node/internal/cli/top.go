package cli

import (
	"fmt"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
)

type topCommand struct {
	Window  string `default:"day" enum:"hour,day" help:"The last hour or the last day (default: ${default})."`
	Limit   int    `default:"10" help:"How many links, up to 100."`
	Team    string `env:"-" placeholder:"NAME" help:"Only this team's links (default: the team of a key that has one)."`
	Partial bool   `env:"-" help:"Show what can be read while some partitions lack a majority."`
	Connection
}

func (*topCommand) Help() string {
	return "Without a team it needs the admin token. Example:\n\n    slugring top --window hour --token $TOKEN"
}

func (t *topCommand) Run(c *console) error {
	if t.Limit < 1 {
		return fmt.Errorf("--limit is %d; use 1 to 100", t.Limit)
	}
	if err := t.checkTeamFilter(c.ctx, t.Team); err != nil {
		return err
	}
	top, err := t.client().TopLinks(c.ctx, client.TopQuery{Team: t.Team, Window: t.Window, Limit: t.Limit, AllowPartial: t.Partial})
	if err != nil {
		return err
	}
	if t.JSON {
		return c.printJSON(top)
	}
	if top.Partial {
		fmt.Fprintln(c.stderr, "A node did not answer, so a link may be missing.")
	}
	if len(top.Links) == 0 {
		fmt.Fprintf(c.stderr, "No link was clicked in the last %s.\n", top.Window)
		return nil
	}
	return c.printTable(topTable(top.Links))
}

func topTable(links []client.TopLink) [][]string {
	table := [][]string{{"CLICKS", "SLUG", "DESTINATION"}}
	for _, l := range links {
		table = append(table, []string{grouped(l.Clicks), link.Name{Domain: l.Domain, Slug: l.Slug}.Label(), cell(l.Destination)})
	}
	return table
}
