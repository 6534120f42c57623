package auth

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/slugring/slugring/node/internal/refusal"
)

// FoldTeam returns a team's name as it is stored, whether or not there is such a team.
func FoldTeam(given string) string {
	return norm.NFC.String(strings.ToLower(strings.TrimSpace(given)))
}

// ParseRole reads a role as a user typed it.
func ParseRole(given Role) (Role, error) {
	role := Role(strings.ToLower(strings.TrimSpace(string(given))))
	if !slices.Contains(roles, role) {
		return "", refusal.InField("role", refusal.BadInput("the role is %s; use viewer, editor or manager", refusal.Quoted(string(given))))
	}
	return role, nil
}

// HigherRole returns the one of two roles that allows more.
func HigherRole(a, b Role) Role {
	if slices.Index(roles, b) > slices.Index(roles, a) {
		return b
	}
	return a
}

// ManagesAnyTeam reports whether there is a team whose members and keys the caller may change.
func (c Caller) ManagesAnyTeam() bool {
	return c.IsAdmin() || slices.ContainsFunc(c.Teams(), func(team string) bool { return c.May(ManageTeam, Target{Team: team}) })
}

// WithUser returns a user who also holds this caller's manage token.
func (c Caller) WithUser(user Caller) Caller {
	user.manageHash = c.manageHash
	return user
}
