package account

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	maxTeamNameBytes = 64
	maxGroups        = 100 // of one team
	maxGroupBytes    = 256
)

type team struct {
	CreatedAt time.Time            `json:"createdAt"`
	Groups    map[string]auth.Role `json:"groups,omitempty"` // of the provider
}

func unknownTeam(name string) error {
	return refusal.InField("team", refusal.New(refusal.NotFound, "there is no team %s; an admin can make it", refusal.Quoted(name)).
		WithCode(code.TeamUnknown).About(name))
}

// TeamName returns the stored spelling of a team's name, or refuses one that does not exist. It usually reads only memory.
func (s *Service) TeamName(ctx context.Context, given string) (string, error) {
	if err := s.requireLevel("a team"); err != nil {
		return "", err
	}
	name := auth.FoldTeam(given)
	found, err := s.teams.Current(ctx, name)
	if err == nil && found == nil {
		found, err = s.teams.Newest(ctx, name)
	}
	if err == nil && found == nil {
		err = unknownTeam(name)
	}
	return name, auth.CannotCheck(err)
}

// RequireTeam is TeamName for a caller who needs a permission there. A stranger does not learn whether the team exists.
func (s *Service) RequireTeam(ctx context.Context, caller auth.Caller, action auth.Action, given string) (string, error) {
	if err := caller.Require(action, auth.Target{Team: auth.FoldTeam(given)}); err != nil {
		return "", err
	}
	return s.TeamName(ctx, given)
}

// CreateTeam makes a team with no members.
func (s *Service) CreateTeam(ctx context.Context, given string) (client.Team, error) {
	name := auth.FoldTeam(given)
	first, _ := utf8.DecodeRuneInString(name)
	unusable := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("._-", r)
	}
	if !unicode.In(first, unicode.Letter, unicode.Digit) || len(name) > maxTeamNameBytes || strings.ContainsFunc(name, unusable) {
		return client.Team{}, refusal.InField("name", refusal.BadInput(
			"a team's name starts with a letter or digit, may go on with those and . _ -, and has at most %d bytes; write a space as -", maxTeamNameBytes))
	}
	if err := s.requireLevel("a team"); err != nil {
		return client.Team{}, err
	}
	made, err := s.teams.Update(ctx, name, func(t *team, exists bool) error {
		if exists {
			return refusal.InField("name", refusal.New(refusal.Conflict, "the team %q exists", name).WithCode(code.NameTaken).About(name))
		}
		t.CreatedAt = s.now()
		return nil
	})
	if committed(err) != nil {
		return client.Team{}, err
	}
	return client.Team{Name: name, CreatedAt: made.CreatedAt, Members: []client.Member{}}, nil
}

// Teams lists the teams that the caller may read.
func (s *Service) Teams(ctx context.Context, caller auth.Caller) ([]client.Team, error) {
	entries, err := s.teams.List(ctx)
	counts := map[string]int{}
	for _, u := range s.users.All() {
		for name := range s.rolesOf(u) {
			counts[name]++
		}
	}
	list := []client.Team{}
	for _, entry := range entries {
		if caller.May(auth.ReadTeam, auth.Target{Team: entry.Name}) {
			list = append(list, client.Team{Name: entry.Name, CreatedAt: entry.Record.CreatedAt, Role: caller.Role(entry.Name), MemberCount: counts[entry.Name]})
		}
	}
	return list, err
}

// Team returns a team with its members, if the caller may read it.
func (s *Service) Team(ctx context.Context, caller auth.Caller, given string) (client.Team, error) {
	name, err := s.RequireTeam(ctx, caller, auth.ReadTeam, given)
	if err != nil {
		return client.Team{}, err
	}
	users, err := s.users.List(ctx)
	if err != nil {
		return client.Team{}, err
	}
	found := s.teams.Get(name)
	if found == nil {
		return client.Team{}, unknownTeam(name)
	}
	view := client.Team{Name: name, CreatedAt: found.CreatedAt, Role: caller.Role(name), Members: []client.Member{}}
	for _, entry := range users {
		if member := s.member(name, entry.Name, entry.Record); member.Role != "" {
			view.Members = append(view.Members, member)
		}
	}
	if view.MemberCount = len(view.Members); caller.IsAdmin() {
		view.Groups = map[string]auth.Role{}
		maps.Copy(view.Groups, found.Groups)
	}
	return view, nil
}

func (s *Service) member(team, email string, u *user) client.Member {
	role := s.rolesOf(u)[team]
	return client.Member{Email: email, Role: role, SSO: role != u.Roles[team], Disabled: u.Disabled}
}

// SetGroups replaces the provider's groups that give a role in a team.
func (s *Service) SetGroups(ctx context.Context, given string, groups map[string]auth.Role) error {
	if groups == nil || len(groups) > maxGroups {
		return refusal.InField("groups", refusal.BadInput(`groups is an object of up to %d groups and their roles, such as {"staff": "viewer"}`, maxGroups))
	}
	checked := map[string]auth.Role{}
	for group, givenRole := range groups {
		role, err := auth.ParseRole(givenRole)
		if group = strings.TrimSpace(group); group == "" || len(group) > maxGroupBytes || strings.ContainsFunc(group, unicode.IsControl) {
			err = refusal.BadInput("a group's name is 1 to %d bytes of text", maxGroupBytes)
		}
		if err != nil {
			return refusal.InField("groups", err)
		}
		checked[group] = role
	}
	name, err := s.TeamName(ctx, given)
	if err != nil {
		return err
	}
	_, err = s.teams.Update(ctx, name, func(t *team, exists bool) error {
		if !exists {
			return unknownTeam(name)
		}
		t.Groups = checked
		return nil
	})
	return err
}

// DeleteTeam removes a team and its roles, and revokes its keys. name is as TeamName returned it.
func (s *Service) DeleteTeam(ctx context.Context, name string) error {
	// First, so that a failure leaves a team to delete again.
	if err := s.dismiss(ctx, name); err != nil {
		return err
	}
	if err := s.teams.Delete(ctx, name, nil); err != nil {
		return err
	}
	// And last, for those who were added meanwhile: they would be in the next team of that name.
	return s.dismiss(ctx, name)
}

func (s *Service) dismiss(ctx context.Context, name string) error {
	users, err := s.users.List(ctx)
	if err != nil {
		return err
	}
	var members []string
	for _, entry := range users {
		if entry.Record.Roles[name] != "" {
			members = append(members, entry.Name)
		}
	}
	err = s.users.UpdateAll(ctx, members, func(email string, u *user, exists bool) error {
		if !exists {
			return refusal.New(refusal.Unavailable, "the member %s was deleted meanwhile; try again", email)
		}
		delete(u.Roles, name)
		return nil
	})
	return errors.Join(err, s.config.Keys.RevokeTeam(ctx, name))
}
