package api_test

import (
	"maps"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const sceneTeam = "marketing"

type caller struct {
	token, session string
	invalid        bool
	holdsKey       bool        // or a session
	owner, viewer  bool        // of the scene's link
	role           client.Role // in the scene's team
	otherManager   bool
	admin          bool
}

// addPeople gives the scene its team, another, and users who have signed in.
func (s *scene) addPeople() {
	ctx := s.t.Context()
	for _, name := range []string{sceneTeam, "sales"} {
		_, err := s.Admin().CreateTeam(ctx, name)
		must(s.t, err)
	}
	s.Create(admin, client.Create{Destination: target, Team: sceneTeam})
	key, err := s.Admin().IssueKey(ctx, client.NewKey{Name: "robot", Team: sceneTeam})
	must(s.t, err)
	member := func(email, team string, role client.Role) string {
		return s.NewUser(client.NewUser{Email: email}, client.Membership{Name: team, Role: role})
	}
	s.teamKey, s.sessions = key.Token, map[string]string{
		"a viewer":               member("viewer@example.com", sceneTeam, client.Viewer),
		"a manager":              member("manager@example.com", sceneTeam, client.Manager),
		"another team's manager": member("other@example.com", "sales", client.Manager),
		"a disabled manager":     member("disabled@example.com", sceneTeam, client.Manager),
		"an admin user":          s.NewUser(client.NewUser{Email: "admin@example.com", Admin: true}),
	}
	_, err = s.Admin().EditUser(ctx, "disabled@example.com", client.UserEdit{Disabled: new(true)})
	must(s.t, err)
	s.tokens = append(s.tokens, s.teamKey, testcluster.Password)
	for _, session := range s.sessions {
		s.tokens = append(s.tokens, session)
	}
}

func (s *scene) callers() map[string]caller {
	callers := map[string]caller{
		"no token":               {},
		"an unknown token":       {token: admin + "x", invalid: true},
		"a mistyped key":         {token: s.ownerKey[:len(s.ownerKey)-1], invalid: true},
		"a revoked key":          {token: s.revokedKey, invalid: true},
		"another's manage token": {token: s.otherManageToken},
		"another key":            {token: s.otherKey, holdsKey: true},
		"the admin":              {token: admin, holdsKey: true, owner: true, admin: true},
	}
	switch {
	case s.team != "":
		for name, c := range map[string]caller{
			"a viewer":               {holdsKey: true, viewer: true, role: client.Viewer},
			"the team's editing key": {token: s.teamKey, holdsKey: true, owner: true, role: client.Editor},
			"a manager":              {holdsKey: true, owner: true, role: client.Manager},
			"another team's manager": {holdsKey: true, otherManager: true},
			"a disabled manager":     {invalid: true},
			"an admin user":          {holdsKey: true, owner: true, admin: true},
		} {
			c.session = s.sessions[name]
			callers[name] = c
		}
	case s.byKey:
		callers["the owner"] = caller{token: s.ownerKey, holdsKey: true, owner: true}
	default:
		callers["the owner"] = caller{token: s.link.ManageToken, owner: true}
	}
	return callers
}

// refusal returns the status with which the caller is turned away, or 0.
func (c caller) refusal(who audience, anonymousCreates bool) int {
	manages := c.admin || c.role == client.Manager
	admitted := map[audience]bool{
		everyone: true, unrefused: !c.invalid, creators: c.holdsKey || anonymousCreates && !c.invalid,
		keyHolders: c.holdsKey, readers: c.owner || c.viewer, owners: c.owner, keyOwners: c.owner && c.holdsKey, admins: c.admin,
		members: c.admin || c.role != "", managers: manages, keyManagers: manages, anyManagers: manages || c.otherManager,
		rankers: c.admin || c.role != "" && c.token != "", users: c.session != "" && !c.invalid,
	}
	switch {
	case admitted[who]:
		return 0
	case c.token == "" && c.session == "" || c.invalid:
		return http.StatusUnauthorized
	case who == keyManagers && c.otherManager:
		return http.StatusNotFound
	default:
		return http.StatusForbidden
	}
}

// showsTeam reports whether an answer names the team or one of its members, and the request did not.
func (s *scene) showsTeam(r request, got answer) bool {
	if !strings.HasPrefix(r.Path, "/api") {
		return false // the manual's examples have such names
	}
	for _, name := range []string{sceneTeam, "viewer@example.com", "manager@example.com", "robot"} {
		if strings.Contains(got.Body, name) && !strings.Contains(r.Path+r.Body, name) {
			return true
		}
	}
	return false
}

// tryFromAnotherSite checks that a write which a cookie allows is refused to a foreign page, even of a sibling host.
func (s *scene) tryFromAnotherSite(r request) {
	own := r.Header
	for name, value := range map[string]string{"Origin": "https://other.example", "Sec-Fetch-Site": "same-site"} {
		r.Header = map[string]string{name: value}
		maps.Copy(r.Header, own)
		if got := s.Do(r); got.Status != http.StatusForbidden || r.Path != "/" && !strings.Contains(got.Body, string(code.AnotherSite)) {
			s.t.Errorf("%s %s with a cookie and %s: %s: got %d %.200s", r.Method, r.Path, name, value, got.Status, got.Body)
		}
	}
}
