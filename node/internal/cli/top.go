package cli

import (
	"fmt"
)

type topCommand struct {
	Window string `default:"day" enum:"hour,day" help:"The last hour or the last day (default: ${default})."`
	Limit  int    `default:"10" help:"How many links, up to 100."`
	Connection
}

func (*topCommand) Help() string {
	return "Needs the admin token. Example:\n\n    slugring top --window hour --token $TOKEN"
}

func (t *topCommand) Run(c *console) error {
	top, err := t.client().Top(c.ctx, t.Window, t.Limit)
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
	table := [][]string{{"CLICKS", "SLUG", "DESTINATION"}}
	for _, link := range top.Links {
		table = append(table, []string{grouped(link.Clicks), link.Slug, cell(link.Destination)})
	}
	return c.printTable(table)
}
