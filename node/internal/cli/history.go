package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

type historyCommand struct {
	LinkArgument
}

func (*historyCommand) Help() string {
	return "The newest revision is first, and --json shows all of each. Example:\n\n    slugring history sale --token $TOKEN"
}

func (h *historyCommand) Run(c *console) error {
	history, err := h.client().History(c.ctx, h.slug)
	if err != nil {
		return err
	}
	if h.JSON {
		return c.printJSON(history)
	}
	rows := [][]string{{"REVISION", "AT", "BY", "ACTION", "CHANGED", "DESTINATION"}}
	for _, r := range history.Revisions {
		rows = append(rows, []string{
			strconv.FormatUint(r.Revision, 10), r.At.Format(time.RFC3339), r.By, r.Action, cmp.Or(strings.Join(r.Changed, ","), "-"), r.Link.Destination,
		})
	}
	return c.printTable(rows)
}

type revertCommand struct {
	LinkArgument
	Revision uint64 `arg:"" help:"A number that slugring history shows."`
}

func (*revertCommand) Help() string {
	return "The link stays in its team, and gets a new revision. Example:\n\n    slugring revert sale 3 --token $TOKEN"
}

func (r *revertCommand) Run(c *console) error {
	link, err := r.client().Revert(c.ctx, r.slug, r.Revision)
	if err != nil {
		return err
	}
	return c.printLink(link, r.JSON)
}

type undeleteCommand struct {
	LinkArgument
}

func (*undeleteCommand) Help() string {
	return "The link returns with its clicks. slugring list --deleted shows the trash. Example:\n\n    slugring undelete sale --token $TOKEN"
}

func (u *undeleteCommand) Run(c *console) error {
	link, err := u.client().Undelete(c.ctx, u.slug)
	if err != nil {
		return err
	}
	return c.printLink(link, u.JSON)
}

type claimCommand struct {
	LinkArgument
	ManageToken string `arg:"" help:"The link's manage token, which then stops working."`
	Team        string `env:"-" placeholder:"NAME" help:"The team to give it to (default: the key's)."`
}

func (*claimCommand) Help() string {
	return "Example:\n\n    slugring claim sale $MANAGE_TOKEN --token $TOKEN"
}

func (cmd *claimCommand) Run(c *console) error {
	result, err := cmd.client().Claim(c.ctx, client.Claims{Team: cmd.Team, Links: []client.Claim{{Domain: cmd.Domain, Slug: cmd.slug, ManageToken: cmd.ManageToken}}})
	if err != nil {
		return err
	}
	return c.printBulk(result, cmd.JSON)
}
