package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/slugring/slugring/node/client"
)

// bulkStepLinks is how many links each call of a change by filter handles, and so how often the progress bar moves.
const bulkStepLinks = 1000

type bulkCommand struct {
	Slugs  []slugArgument `arg:"" optional:"" help:"Slugs or short links, in place of a filter."`
	Search string         `group:"Filter" env:"-" short:"q" placeholder:"WORDS" help:"Links that hold these words."`
	Tag    []string       `group:"Filter" env:"-" placeholder:"TAG" help:"Links with all these tags."`
	Team   string         `group:"Filter" env:"-" placeholder:"NAME" help:"This team's links, or with - those that have no team."`
	Owner  string         `group:"Filter" env:"-" placeholder:"key:NAME" help:"The links that admin, key:NAME or user:EMAIL made."`
	Domain string         `group:"Filter" env:"-" placeholder:"HOST" help:"This domain's links. With slugs, their domain."`
	All    bool           `group:"Filter" env:"-" help:"Every link that you can list."`

	AddTag    []string `group:"Change" env:"-" aliases:"add-tags" placeholder:"TAG" help:"Add these tags."`
	RemoveTag []string `group:"Change" env:"-" aliases:"remove-tags" placeholder:"TAG" help:"Remove these tags."`
	MoveTo    *string  `group:"Change" env:"-" placeholder:"TEAM" help:"Move them to this team, or with - out of their teams."`
	ExpiresAt *string  `group:"Change" env:"-" aliases:"expires" placeholder:"TIME" help:"When they stop working: a time, now or never."`
	Delete    bool     `group:"Change" env:"-" help:"Delete them."`
	Undelete  bool     `group:"Change" env:"-" help:"Bring them back. The filter then searches the trash."`

	DryRun bool `env:"-" help:"Report what would happen, and write nothing."`
	Retrying
	Connection
}

func (*bulkCommand) Help() string {
	return `Each link succeeds or fails by itself, and running the command again changes nothing more. Examples:

    slugring bulk --tag spring --expires-at now --dry-run
    slugring bulk sale menu --add-tag print
    slugring bulk --owner key:newsletter --team - --move-to marketing`
}

func (cmd *bulkCommand) Run(c *console) error {
	if err := cmd.checkTeamFilter(c.ctx, cmd.Team); err != nil {
		return err
	}
	bulk := client.Bulk{
		AddTags: cmd.AddTag, RemoveTags: cmd.RemoveTag, Delete: cmd.Delete, Restore: cmd.Undelete,
		Set: client.Edit{Team: ifGiven(cmd.MoveTo), ExpiresAt: ifGiven((*client.TimeText)(cmd.ExpiresAt))},
	}
	node := cmd.client()
	for i, given := range cmd.Slugs {
		domain, slug := given.resolve(c.ctx, node, cmd.Domain)
		if i > 0 && domain != bulk.Domain {
			return fmt.Errorf("%s and %s are on different domains; name the links of one at a time", cmd.Slugs[0], given)
		}
		bulk.Domain, bulk.Slugs = domain, append(bulk.Slugs, slug)
	}
	filtered := cmd.All || len(cmd.Slugs) == 0 && strings.TrimSpace(cmd.Domain) != "" || strings.TrimSpace(cmd.Search+cmd.Team+cmd.Owner+strings.Join(cmd.Tag, "")) != ""
	switch {
	case filtered == (len(cmd.Slugs) > 0):
		return errors.New("either name the links, or select them with --search, --tag, --team, --owner or --all")
	case len(cmd.AddTag)+len(cmd.RemoveTag) == 0 && bulk.Set.IsEmpty() && !cmd.Delete && !cmd.Undelete:
		return errors.New("nothing to change. Pass --add-tag, --remove-tag, --move-to, --expires-at, --delete or --undelete")
	case filtered:
		bulk.Filter = &client.BulkFilter{Text: cmd.Search, Tags: cmd.Tag, Team: cmd.Team, Owner: cmd.Owner, Domain: cmd.Domain, All: cmd.All}
	}
	return c.runBulk(cmd.retry(), cmd.DryRun, cmd.JSON, func(step client.BulkStep) (client.BulkResult, error) {
		if bulk.BulkStep = step; !filtered {
			bulk.Limit = 0
		}
		return node.Bulk(c.ctx, bulk)
	})
}

// runBulk makes one call after another until no link is left, and prints their sum.
func (c *console) runBulk(retry *client.Retry, dryRun, asJSON bool, call func(client.BulkStep) (client.BulkResult, error)) error {
	bar := c.newProgress("Links", -1)
	sum := client.BulkResult{DryRun: dryRun, Failures: []client.BulkFailure{}, NextCursor: new("")}
	for sum.NextCursor != nil {
		var step client.BulkResult
		err := retry.Do(c.ctx, func() (err error) {
			step, err = call(client.BulkStep{DryRun: dryRun, Limit: bulkStepLinks, Cursor: *sum.NextCursor})
			return err
		})
		if err != nil {
			if bar.erase(); sum.Changed > 0 && !dryRun {
				return fmt.Errorf("stopped after changing %s; run it again for the rest: %w", counted(sum.Changed, "link"), err)
			}
			return err
		}
		bar.advance(step.Matched)
		sum.Matched, sum.Changed, sum.Unchanged = sum.Matched+step.Matched, sum.Changed+step.Changed, sum.Unchanged+step.Unchanged
		sum.Failed, sum.NextCursor = sum.Failed+step.Failed, step.NextCursor
		sum.Failures = append(sum.Failures, step.Failures[:min(len(step.Failures), client.MaxBulkFailures-len(sum.Failures))]...)
	}
	bar.erase()
	return c.printBulk(sum, asJSON)
}

// printBulk returns an error if any link failed.
func (c *console) printBulk(result client.BulkResult, asJSON bool) (err error) {
	for _, failure := range result.Failures {
		fmt.Fprintf(c.stderr, "%.100q: %s\n", label(failure.Domain, failure.Slug), failure.Detail)
	}
	format := "Changed %s; %s needed no change; %s failed.\n"
	if result.DryRun {
		format = "Would change %s; %s need no change; %s would fail. Nothing was written.\n"
	}
	if asJSON {
		err = c.printJSON(result)
	} else {
		_, err = fmt.Fprintf(c.stdout, format, counted(result.Changed, "link"), humanize.Comma(int64(result.Unchanged)), humanize.Comma(int64(result.Failed)))
	}
	if err == nil && result.Failed > 0 {
		err = fmt.Errorf("%s could not be changed", counted(result.Failed, "link"))
	}
	return err
}
