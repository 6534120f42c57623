package auth

import (
	"crypto/subtle"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Role is what a member may do in a team. The empty Role is none.
type Role = client.Role

// roles is in order: each may do all that those before it may.
var roles = []Role{client.Viewer, client.Editor, client.Manager}

// Action is something that a caller may be allowed to do. Each says which fields of Target it reads.
type Action int

const (
	// ReadLink is reading a link's private fields, statistics and history: Owner, ManageHash and Team.
	ReadLink Action = iota + 1
	// ChangeLink is editing, deleting or restoring a link: Owner, ManageHash and Team.
	ChangeLink
	// CreateLink is making a link in Team, or moving one there. With no Team it is the caller's own.
	CreateLink
	// UseDomain is having a link of Team on a domain that is limited to DomainTeams, if there are any.
	UseDomain
	// ReadTeam is listing Team's links, tags, statistics and members.
	ReadTeam
	// ManageTeam is changing Team's members and keys.
	ManageTeam
	// Administer is all that concerns the whole cluster.
	Administer
)

// Target is what an action is done to.
type Target struct {
	Owner       Principal
	ManageHash  ManageHash
	Team        string
	DomainTeams []string
}

// May is the one place that decides what a caller may do.
func (c Caller) May(action Action, target Target) bool {
	if c.IsAdmin() {
		return true
	}
	switch action {
	case ReadLink:
		return c.owns(target) || c.has(client.Viewer, target.Team)
	case ChangeLink:
		return c.owns(target) || c.has(client.Editor, target.Team)
	case CreateLink:
		return target.Team == "" && c.DefaultTeam() == "" || c.has(client.Editor, target.Team)
	case UseDomain:
		return len(target.DomainTeams) == 0 || slices.Contains(target.DomainTeams, target.Team) && c.has(client.Editor, target.Team)
	case ReadTeam:
		return c.has(client.Viewer, target.Team)
	case ManageTeam:
		return c.has(client.Manager, target.Team)
	}
	return false
}

// owns reports whether a link is the caller's own. A team's link is not its maker's, who may have left the team.
// But a key with no team keeps its links when they are handed to one, so that the program that holds it goes on working.
func (c Caller) owns(link Target) bool {
	made := c.HasToken() && c.Principal == link.Owner
	if link.Team != "" {
		return made && c.Principal.IsKey() && len(c.roles) == 0
	}
	proved := link.ManageHash != ManageHash{} && subtle.ConstantTimeCompare(c.manageHash[:], link.ManageHash[:]) == 1
	return proved || made && c.DefaultTeam() == ""
}

func (c Caller) has(least Role, team string) bool {
	return slices.Index(roles, c.roles[team]) >= slices.Index(roles, least)
}

// Require is May with the refusal to answer with. That names a team only to its members, or if the caller named it.
func (c Caller) Require(action Action, target Target) error {
	if c.May(action, target) {
		return nil
	}
	needRole := func(least Role) error {
		return refusal.New(refusal.Forbidden, "this needs the role %s in the team %s", least, refusal.Quoted(target.Team)).
			WithCode(code.RoleNeeded).About(string(least))
	}
	switch {
	case action == ChangeLink && c.has(client.Viewer, target.Team), action == CreateLink && target.Team != "":
		return needRole(client.Editor)
	case action == ReadLink, action == ChangeLink:
		return refusal.New(refusal.Forbidden,
			"only the link's manage token, the API key that made it, its team, or the admin may do this").WithCode(code.NotOwner)
	case action == CreateLink:
		return refusal.New(refusal.Forbidden, "this key's links belong to the team %q", c.DefaultTeam()).WithCode(code.RoleNeeded).About(string(client.Editor))
	case action == UseDomain:
		return refusal.New(refusal.Forbidden, "this domain takes only the links of some teams; give the link such a team, or ask an admin").
			WithCode(code.DomainLimited)
	case action == ReadTeam:
		return needRole(client.Viewer)
	case action == ManageTeam && target.Team != "":
		return needRole(client.Manager)
	}
	return refusal.New(refusal.Forbidden, "only the admin token or an admin user may do this").WithCode(code.AdminOnly)
}
