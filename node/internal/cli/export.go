package cli

import (
	"cmp"
	"fmt"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"golang.org/x/sync/errgroup"
)

type exportCommand struct {
	Format string `enum:"csv,jsonl" default:"csv" help:"csv, or jsonl for a JSON object a line. --json means jsonl."`
	Team   string `env:"-" placeholder:"NAME" help:"Only this team's links, or with - those that have no team."`
	Domain string `env:"-" placeholder:"HOST" help:"Only this domain's links; default is the default domain."`
	Retrying
	Connection
}

func (*exportCommand) Help() string {
	return `The admin token exports every link, and an API key its own or its team's. slugring import reads both formats. To keep owners, keys and statistics too, use slugring backup.

Examples:

    slugring export > links.csv
    slugring export --format jsonl | gzip > links.jsonl.gz`
}

func (cmd *exportCommand) Run(c *console) error {
	if err := cmd.checkTeamFilter(c.ctx, cmd.Team); err != nil {
		return err
	}
	out := linkfile.NewCSVWriter(c.stdout)
	if cmd.Format == "jsonl" || cmd.JSON {
		out = linkfile.NewJSONLinesWriter(c.stdout)
	}
	node, retry := cmd.client().OnDomain(cmd.Domain), cmd.retry()
	var writing errgroup.Group // a page is written while the node makes the next
	for cursor, written := new(""), 0; cursor != nil; {
		var page client.ExportPage
		err := retry.Do(c.ctx, func() (err error) {
			page, err = node.ExportTeam(c.ctx, cmd.Team, *cursor)
			return err
		})
		if err = cmp.Or(writing.Wait(), err); err == nil {
			if writing.Go(func() error { return writePage(out, page) }); page.NextCursor == nil {
				err = writing.Wait()
			}
		}
		if err != nil && written > 0 {
			err = fmt.Errorf("the export is incomplete, with only %s: %w", counted(written, "link"), err)
		}
		if err != nil {
			return err
		}
		cursor, written = page.NextCursor, written+len(page.Links)
	}
	return nil
}

func writePage(out linkfile.Writer, page client.ExportPage) error {
	for _, link := range page.Links {
		if err := out.Write(link); err != nil {
			return err
		}
	}
	return out.Flush()
}
