package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

type userCommands struct {
	Invite  userInviteCommand  `cmd:"" help:"Make a user, and print the invitation to hand to them."`
	List    userListCommand    `cmd:"" help:"List the users."`
	Show    userShowCommand    `cmd:"" help:"Show one user, with their teams."`
	Reset   userResetCommand   `cmd:"" help:"Void a user's password and sessions, and print a new invitation."`
	Disable userDisableCommand `cmd:"" help:"Keep a user out, and end their sessions. Their links stay."`
	Enable  userEnableCommand  `cmd:"" help:"Let a disabled user sign in again."`
	Promote userPromoteCommand `cmd:"" help:"Make a user an admin."`
	Demote  userDemoteCommand  `cmd:"" help:"Make an admin an ordinary user."`
	SignOut userSignOutCommand `cmd:"" help:"End all of a user's sessions."`
	Delete  userDeleteCommand  `cmd:"" help:"Delete a user. Their links stay."`
}

func (*userCommands) Help() string {
	return `These commands need the admin token. Example:

    slugring user invite you@example.com --admin --token-file slugring-data/admin-token`
}

// OneUser is the arguments of a command that acts on a user.
type OneUser struct {
	Email pathName `arg:"" help:"The user's e-mail address."`
	Connection
}

// pathName is a name that can stand in a path, where nothing or dots alone would lead to another route.
type pathName string

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *pathName) UnmarshalText(text []byte) error {
	if strings.Trim(string(text), ".") == "" {
		return fmt.Errorf("%q is no name", text)
	}
	*n = pathName(text)
	return nil
}

type userInviteCommand struct {
	OneUser
	Admin bool `env:"-" help:"Let them do all that the admin token may."`
}

func (u *userInviteCommand) Run(c *console) error {
	user, err := u.client().InviteUser(c.ctx, client.NewUser{Email: string(u.Email), Admin: u.Admin})
	if err != nil {
		return err
	}
	return c.printInvitation(user, u.JSON)
}

type userResetCommand struct{ OneUser }

func (u *userResetCommand) Run(c *console) error {
	user, err := u.client().ResetUser(c.ctx, string(u.Email))
	if err != nil {
		return err
	}
	return c.printInvitation(user, u.JSON)
}

func (c *console) printInvitation(user client.User, asJSON bool) error {
	if asJSON {
		return c.printJSON(user)
	}
	fmt.Fprintf(c.stderr, "Hand this to %s. It is shown only this once, and works once, until %s:\n", user.Email, user.InvitedUntil.Format(time.RFC3339))
	_, err := fmt.Fprintln(c.stdout, user.InviteURL)
	return err
}

type userListCommand struct {
	Text string `arg:"" optional:"" help:"Part of the address."`
	Connection
}

func (u *userListCommand) Run(c *console) error {
	api, all := u.client(), client.UserPage{Users: []client.User{}}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := api.Users(c.ctx, u.Text, cursor)
		if err != nil {
			return err
		}
		all.Users, cursor = append(all.Users, page.Users...), page.NextCursor
	}
	if u.JSON {
		return c.printJSON(all)
	}
	return c.printUsers(all.Users...)
}

type userShowCommand struct{ OneUser }

func (u *userShowCommand) Run(c *console) error {
	user, err := u.client().User(c.ctx, string(u.Email))
	switch {
	case err != nil:
		return err
	case u.JSON:
		return c.printJSON(user)
	}
	return c.printUsers(user)
}

func (c *console) printUsers(users ...client.User) error {
	rows := [][]string{{"EMAIL", "STATE", "TEAMS"}}
	for _, user := range users {
		rows = append(rows, []string{user.Email, userState(user), membershipsText(user.Teams)})
	}
	return c.printTable(rows)
}

func userState(user client.User) string {
	state := "active"
	switch {
	case user.Disabled:
		state = "disabled"
	case user.InvitedUntil != nil && user.InvitedUntil.After(time.Now()):
		state = "invited"
	case !user.HasPassword && !user.SSO:
		state = "no password"
	}
	if user.Admin {
		state += ", admin"
	}
	return state
}

func membershipsText(teams []client.Membership) string {
	var each []string
	for _, team := range teams {
		each = append(each, fmt.Sprintf("%s (%s)", team.Name, team.Role))
	}
	return strings.Join(each, ", ")
}

func (u *OneUser) edit(c *console, edit client.UserEdit) error {
	user, err := u.client().EditUser(c.ctx, string(u.Email), edit)
	switch {
	case err != nil:
		return err
	case u.JSON:
		return c.printJSON(user)
	}
	_, err = fmt.Fprintf(c.stdout, "%s: %s\n", user.Email, userState(user))
	return err
}

type (
	userDisableCommand struct{ OneUser }
	userEnableCommand  struct{ OneUser }
	userPromoteCommand struct{ OneUser }
	userDemoteCommand  struct{ OneUser }
	userSignOutCommand struct{ OneUser }
	userDeleteCommand  struct{ OneUser }
)

func (u *userDisableCommand) Run(c *console) error {
	return u.edit(c, client.UserEdit{Disabled: new(true)})
}

func (u *userEnableCommand) Run(c *console) error {
	return u.edit(c, client.UserEdit{Disabled: new(false)})
}

func (u *userPromoteCommand) Run(c *console) error {
	return u.edit(c, client.UserEdit{Admin: new(true)})
}

func (u *userDemoteCommand) Run(c *console) error {
	return u.edit(c, client.UserEdit{Admin: new(false)})
}

func (u *userSignOutCommand) Run(c *console) error {
	email := string(u.Email)
	if err := u.client().SignOutUser(c.ctx, email); err != nil {
		return err
	}
	return c.printDone(u.JSON, map[string]string{"signedOut": email}, "Ended the sessions of "+email+".")
}

func (u *userDeleteCommand) Run(c *console) error {
	email := string(u.Email)
	if err := u.client().DeleteUser(c.ctx, email); err != nil {
		return err
	}
	return c.printDone(u.JSON, map[string]string{"deleted": email}, "Deleted "+email+". Their links stay.")
}

type whoamiCommand struct{ Connection }

func (w *whoamiCommand) Run(c *console) error {
	me, err := w.client().Me(c.ctx)
	switch {
	case err != nil:
		return err
	case w.JSON:
		return c.printJSON(me)
	}
	return c.printTable([][]string{{"caller", strings.TrimSpace(me.Kind + " " + me.Name)}, {"teams", cmp.Or(membershipsText(me.Teams), "none")}})
}
