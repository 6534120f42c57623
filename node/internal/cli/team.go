package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
)

type teamCommands struct {
	Create teamCreateCommand `cmd:"" help:"Make a team."`
	List   teamListCommand   `cmd:"" help:"List your teams, or all for the admin."`
	Show   teamShowCommand   `cmd:"" help:"Show a team's members."`
	Add    teamAddCommand    `cmd:"" help:"Add a user to a team, or change their role."`
	Remove teamRemoveCommand `cmd:"" help:"Take a user out of a team."`
	Groups teamGroupsCommand `cmd:"" help:"Give the single sign-on provider's groups roles in a team."`
	Delete teamDeleteCommand `cmd:"" help:"Delete a team that has no links, and revoke its keys."`
}

func (*teamCommands) Help() string {
	return `A viewer reads the team's links and statistics, an editor also changes them, and a manager also
manages its members and keys. Example:

    slugring team create marketing
    slugring team add marketing you@example.com --role manager`
}

// OneTeam is the arguments of a command that acts on a team.
type OneTeam struct {
	Name pathName `arg:"" help:"The team's name."`
	Connection
}

type (
	teamCreateCommand struct{ OneTeam }
	teamShowCommand   struct{ OneTeam }
	teamDeleteCommand struct{ OneTeam }
	teamListCommand   struct{ Connection }
)

func (t *teamCreateCommand) Run(c *console) error {
	team, err := t.client().CreateTeam(c.ctx, string(t.Name))
	switch {
	case err != nil:
		return err
	case t.JSON:
		return c.printJSON(team)
	}
	_, err = fmt.Fprintf(c.stdout, "Made the team %s.\n", team.Name)
	return err
}

func (t *teamListCommand) Run(c *console) error {
	teams, err := t.client().Teams(c.ctx)
	switch {
	case err != nil:
		return err
	case t.JSON:
		return c.printJSON(teams)
	}
	rows := [][]string{{"NAME", "MEMBERS", "YOUR ROLE"}}
	for _, team := range teams.Teams {
		rows = append(rows, []string{team.Name, strconv.Itoa(team.MemberCount), string(team.Role)})
	}
	return c.printTable(rows)
}

func (t *teamShowCommand) Run(c *console) error {
	team, err := t.client().Team(c.ctx, string(t.Name))
	if err != nil {
		return err
	}
	return c.printTeam(team, t.JSON)
}

func (c *console) printTeam(team client.Team, asJSON bool) error {
	if asJSON {
		return c.printJSON(team)
	}
	rows := [][]string{{"MEMBER", "ROLE", "NOTE"}}
	for _, group := range slices.Sorted(maps.Keys(team.Groups)) {
		rows = append(rows, []string{group, string(team.Groups[group]), "a group of the provider"})
	}
	for _, member := range team.Members {
		note := ""
		if member.Disabled {
			note = "disabled"
		} else if member.SSO {
			note = "through a group"
		}
		rows = append(rows, []string{member.Email, string(member.Role), note})
	}
	return c.printTable(rows)
}

type teamAddCommand struct {
	OneTeam
	Email pathName    `arg:"" help:"The user's e-mail address."`
	Role  client.Role `env:"-" default:"editor" help:"viewer, editor or manager (default: ${default})."`
}

func (t *teamAddCommand) Run(c *console) error {
	member, err := t.client().SetMember(c.ctx, string(t.Name), string(t.Email), t.Role)
	switch {
	case err != nil:
		return err
	case t.JSON:
		return c.printJSON(member)
	}
	_, err = fmt.Fprintf(c.stdout, "%s is now %s in %s.\n", member.Email, member.Role, t.Name)
	return err
}

type teamRemoveCommand struct {
	OneTeam
	Email pathName `arg:"" help:"The user's e-mail address."`
}

func (t *teamRemoveCommand) Run(c *console) error {
	team, email := string(t.Name), string(t.Email)
	if err := t.client().RemoveMember(c.ctx, team, email); err != nil {
		return err
	}
	return c.printDone(t.JSON, map[string]string{"team": team, "removed": email}, "Took "+email+" out of "+team+".")
}

type teamGroupsCommand struct {
	OneTeam
	Groups []string `arg:"" sep:"none" name:"group=role" help:"Groups to change. GROUP= takes its role away."`
}

func (t *teamGroupsCommand) Run(c *console) error {
	api := t.client()
	team, err := api.Team(c.ctx, string(t.Name))
	if err != nil {
		return err
	}
	groups := map[string]client.Role{}
	maps.Copy(groups, team.Groups)
	for _, change := range t.Groups {
		at := strings.LastIndexByte(change, '=') // an LDAP name has them too
		if at < 0 {
			return fmt.Errorf("%q has no role; write it as staff=viewer", change)
		}
		if groups[change[:at]] = client.Role(change[at+1:]); at == len(change)-1 {
			delete(groups, change[:at])
		}
	}
	if team, err = api.EditTeam(c.ctx, team.Name, client.TeamEdit{Groups: groups}); err != nil {
		return err
	}
	return c.printTeam(team, t.JSON)
}

func (t *teamDeleteCommand) Run(c *console) error {
	name := string(t.Name)
	if err := t.client().DeleteTeam(c.ctx, name); err != nil {
		return err
	}
	return c.printDone(t.JSON, map[string]string{"deleted": name}, "Deleted the team "+name+", and revoked its keys.")
}
