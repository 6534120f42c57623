package cli

import (
	"errors"
	"time"

	"github.com/slugring/slugring/node/client"
)

type auditCommand struct {
	By     string `env:"-" placeholder:"WHO" help:"Only what this user or key did: an address, a key's name, or admin."`
	Action string `env:"-" help:"Only this action, such as key.create, or these, such as key."`
	Limit  int    `env:"-" default:"50" help:"How many of the newest to show (default: ${default})."`
	Connection
}

func (a *auditCommand) Run(c *console) error {
	if a.Limit < 1 {
		return errors.New("--limit must be 1 or more")
	}
	api, all := a.client(), client.AuditPage{Entries: []client.AuditEntry{}}
	for more := true; more; more = all.NextCursor != "" && len(all.Entries) < a.Limit {
		page, err := api.Audit(c.ctx, client.AuditQuery{By: a.By, Action: a.Action, Cursor: all.NextCursor, Limit: min(a.Limit-len(all.Entries), 1000)})
		if err != nil {
			return err
		}
		all.Entries, all.NextCursor = append(all.Entries, page.Entries...), page.NextCursor
	}
	if a.JSON {
		return c.printJSON(all)
	}
	rows := [][]string{{"TIME", "BY", "FROM", "ACTION", "TARGET", "DETAIL"}}
	for _, entry := range all.Entries {
		rows = append(rows, []string{entry.At.Format(time.RFC3339), entry.By, entry.Address, entry.Action, entry.Target, entry.Detail})
	}
	return c.printTable(rows)
}
