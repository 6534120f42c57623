package cli

import (
	"fmt"
	"strconv"

	"github.com/slugring/slugring/node/client"
)

type tagCommands struct {
	List   tagListCommand   `cmd:"" default:"withargs" help:"List tags, and how many links have each."`
	Rename tagRenameCommand `cmd:"" help:"Rename a tag on every link, or merge it into another."`
}

func (*tagCommands) Help() string {
	return `Examples:

    slugring tags --token $TOKEN
    slugring tags rename spring spring-2030 --token $TOKEN`
}

type tagListCommand struct {
	Prefix string `env:"-" placeholder:"TEXT" help:"Only tags that start with this."`
	Team   string `env:"-" placeholder:"NAME" help:"Only those of this team's links."`
	Connection
}

func (*tagListCommand) Help() string {
	return "Example:\n\n    slugring tags list --prefix camp --token $TOKEN"
}

func (cmd *tagListCommand) Run(c *console) error {
	if err := cmd.checkTeamFilter(c.ctx, cmd.Team); err != nil {
		return err
	}
	node, all := cmd.client(), client.TagPage{Tags: []client.TagCount{}, NextCursor: new("")}
	for all.NextCursor != nil {
		page, err := node.Tags(c.ctx, client.TagQuery{Prefix: cmd.Prefix, Team: cmd.Team, Cursor: *all.NextCursor})
		if err != nil {
			return err
		}
		all = client.TagPage{Tags: append(all.Tags, page.Tags...), NextCursor: page.NextCursor}
	}
	if cmd.JSON {
		return c.printJSON(all)
	}
	if len(all.Tags) == 0 {
		fmt.Fprintln(c.stderr, "No tags.")
		return nil
	}
	rows := [][]string{{"TAG", "LINKS"}}
	for _, tag := range all.Tags {
		count := strconv.Itoa(tag.Links)
		if tag.More {
			count = "over " + count
		}
		rows = append(rows, []string{tag.Tag, count})
	}
	return c.printTable(rows)
}

type tagRenameCommand struct {
	From   string `arg:"" help:"The tag as it is."`
	To     string `arg:"" help:"Its new name."`
	Team   string `env:"-" placeholder:"NAME" help:"Only on this team's links."`
	DryRun bool   `env:"-" help:"Report what would happen, and write nothing."`
	Retrying
	Connection
}

func (*tagRenameCommand) Help() string {
	return "Example:\n\n    slugring tags rename spring spring-2030 --team marketing --token $TOKEN"
}

func (cmd *tagRenameCommand) Run(c *console) error {
	if err := cmd.checkTeamFilter(c.ctx, cmd.Team); err != nil {
		return err
	}
	node := cmd.client()
	return c.runBulk(cmd.retry(), cmd.DryRun, cmd.JSON, func(step client.BulkStep) (client.BulkResult, error) {
		return node.RenameTag(c.ctx, client.TagRename{From: cmd.From, To: cmd.To, Team: cmd.Team, BulkStep: step})
	})
}
