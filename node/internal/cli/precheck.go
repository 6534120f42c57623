package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
)

// These ask the node about a flag that would otherwise give a wrong result with no error.
// A call that fails for any other reason is left for the command to meet again.

// checkTeam refuses a --team that does not exist, before a command has done or printed anything.
func (c *Connection) checkTeam(ctx context.Context, name string) error {
	if name = strings.TrimSpace(name); name == "" || name == client.NoTeam {
		return nil
	}
	if _, err := c.client().Team(ctx, name); hasCode(err, code.TeamUnknown, code.LevelTooLow) || lacksRoute(err) {
		return fmt.Errorf("--team: %w", err)
	}
	return nil
}

// checkTeamFilter is checkTeam for a --team that selects links, which a deleted team may still have.
func (c *Connection) checkTeamFilter(ctx context.Context, name string) error {
	refused := c.checkTeam(ctx, name)
	if hasCode(refused, code.TeamUnknown) {
		if _, err := c.client().List(ctx, client.ListQuery{Team: name, Limit: 1}); !hasCode(err, code.TeamUnknown) {
			return nil
		}
	}
	return refused
}

// checkRelease refuses a flag if the node runs the first release, which ignores the parameters that it does not know.
func (c *Connection) checkRelease(ctx context.Context, flag string) error {
	if _, err := c.client().Me(ctx); lacksRoute(err) {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// lacksRoute goes by the wording, since the first release has no code of its own for that.
func lacksRoute(err error) bool {
	why, ok := errors.AsType[*client.Problem](err)
	return ok && why.Status == http.StatusNotFound && strings.HasPrefix(why.Detail, "there is no such route")
}
