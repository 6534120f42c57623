package links

import (
	"cmp"
	"context"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// NoTeam stands for the lack of a team where an empty name means any team, or the default one.
const NoTeam = client.NoTeam

// Teams knows which teams exist.
type Teams interface {
	// TeamName refuses a name that is no team's.
	TeamName(ctx context.Context, given string) (string, error)
}

// SetTeams keeps links out of teams that do not exist. Call it before the node serves.
func (s *Service) SetTeams(teams Teams) { s.teams = teams }

// teamName returns a team's name as it is stored.
func teamName(given string) string { return auth.FoldTeam(given) }

// storedTeam is teamName for a link's field, where NoTeam is empty.
func storedTeam(given string) string {
	if name := teamName(given); name != NoTeam {
		return name
	}
	return ""
}

// assign gives a new link its owner and its team, which is by default that of the key that makes it.
func assign(l *link.Link, caller auth.Caller, draft Draft) {
	l.Owner, l.Team = caller.Principal, cmp.Or(l.Team, caller.DefaultTeam())
	if caller.IsAdmin() {
		l.Owner = cmp.Or(draft.Owner, caller.Principal)
	}
}

// admit refuses a link that the caller may not put in its team, or with that team on its domain.
func (s *Service) admit(ctx context.Context, caller auth.Caller, l link.Link) error {
	if l.Team != "" {
		if err := store.RequireLevel(s.store, 2, "a link with a team"); err != nil {
			return err
		}
	}
	if err := caller.Require(auth.CreateLink, auth.Target{Team: l.Team}); err != nil {
		return refusal.InField("team", err)
	}
	return cmp.Or(s.admitToDomain(caller, l), s.requireTeam(ctx, caller, l.Team))
}

// requireTeam refuses a team that does not exist. Only an admin can get this far with one.
func (s *Service) requireTeam(ctx context.Context, caller auth.Caller, team string) error {
	if team == "" || !caller.IsAdmin() || s.teams == nil {
		return nil
	}
	_, err := s.teams.TeamName(ctx, team)
	return refusal.InField("team", store.BeforeWrite(err))
}

// CheckTeamFilter refuses a Query.Team that names no team, which to an admin would look like a team with no links.
// A deleted team that still has links passes. So does one that cannot be checked now, for the sake of partial lists.
func (s *Service) CheckTeamFilter(ctx context.Context, caller auth.Caller, given string) error {
	team := storedTeam(given)
	if len(team) > maxNameBytes {
		return nil // the query's own check has the answer
	}
	unknown := s.requireTeam(ctx, caller, team)
	if refusal.HasCode(unknown, code.TeamUnknown) {
		if hasLinks, err := s.TeamHasLinks(ctx, team); err == nil && !hasLinks {
			return unknown
		}
	}
	return nil
}

// moved returns a link whose Team an edit has changed, with the rest of what decides who may change it.
func (s *Service) moved(ctx context.Context, caller auth.Caller, l link.Link) (link.Link, error) {
	// Neither a manage token nor a maker who has left the team gets the link back when it leaves the team.
	l.ManageHash = auth.ManageHash{}
	if backToItsKey := caller.IsAdmin() && l.Owner.IsKey(); l.Team == "" && !backToItsKey {
		l.Owner = caller.Principal
	}
	l.Edit.Action = link.Moved
	return l, s.admit(ctx, caller, l)
}

// TeamHasLinks reports whether a team has a link, live or in the trash.
func (s *Service) TeamHasLinks(ctx context.Context, team string) (bool, error) {
	scope := link.Scope{Team: team}
	for _, prefix := range []string{scope.Prefix(""), scope.TrashPrefix()} {
		for _, err := range s.store.ScanAll(ctx, kv.Query{Prefix: prefix, Limit: 1, Level: 2}) {
			return err == nil, store.BeforeWrite(err)
		}
	}
	return false, nil
}
