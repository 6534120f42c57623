// Package account is the cluster's users, their sessions, and teams. Every node has them all in memory.
// It imports auth, password and store's collections and settings.
package account

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/password"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/store/settings"
)

const (
	maxUsers = 100_000
	maxTeams = 10_000
)

// Config is what the service builds on.
type Config struct {
	Cluster     *kv.Store
	Collections *collection.Registry
	Settings    *settings.Settings
	Keys        *auth.Keys
	Hasher      *password.Hasher
	Clock       *clock.Clock
}

// Service changes and checks accounts. Its callers check permissions, except where a method takes a Caller.
type Service struct {
	config   Config
	users    *collection.Collection[user]     // by address
	sessions *collection.Collection[sessions] // by their user's address
	teams    *collection.Collection[team]     // by name
	grants   *collection.Derived[map[string][]client.Membership]
	guesses  guesses
}

// A user's record holds their roles, so that a request needs no search of the teams.
type user struct {
	CreatedAt  time.Time            `json:"createdAt"`
	Admin      bool                 `json:"admin,omitempty"`
	Disabled   bool                 `json:"disabled,omitempty"`
	Roles      map[string]auth.Role `json:"roles,omitempty"` // by team
	Password   string               `json:"password,omitempty"`
	Invitation *invitation          `json:"invitation,omitempty"`
	Identity   *identity            `json:"identity,omitempty"`
	// A session counts while it has its user's stamp, so the write that disables a user also ends their sessions.
	Stamp string `json:"stamp"`
}

// Open returns the accounts as this node last saw them.
func Open(config Config) (*Service, error) {
	users, usersErr := collection.Open[user](config.Collections, store.Users, maxUsers)
	signedIn, sessionsErr := collection.Open[sessions](config.Collections, store.Sessions, maxUsers)
	teams, teamsErr := collection.Open[team](config.Collections, store.Teams, maxTeams)
	if err := errors.Join(usersErr, sessionsErr, teamsErr); err != nil {
		return nil, err
	}
	return &Service{config, users, signedIn, teams, collection.Derive(teams, grantsByGroup), newGuesses(config.Cluster)}, nil
}

// Available reports whether the cluster's level allows accounts.
func (s *Service) Available() bool { return s.config.Cluster.Level() >= store.Users.Level }

// NeedsSetup reports whether the first user is yet to be invited.
func (s *Service) NeedsSetup() bool { return s.Available() && s.users.Len() == 0 }

func (s *Service) requireLevel(what string) error {
	return store.RequireLevel(s.config.Cluster, store.Users.Level, what)
}

func (s *Service) now() time.Time { return s.config.Clock.Now().Truncate(time.Second) }

func grantsByGroup(teams iter.Seq2[string, *team]) map[string][]client.Membership {
	grants := map[string][]client.Membership{}
	for name, t := range teams {
		for group, role := range t.Groups {
			grants[group] = append(grants[group], client.Membership{Name: name, Role: role})
		}
	}
	return grants
}

// rolesOf returns the higher, for each team, of a user's own role and those of their groups. The map must not be changed.
func (s *Service) rolesOf(u *user) map[string]auth.Role {
	groups := s.groupsOf(u)
	if len(groups) == 0 {
		return u.Roles
	}
	roles, grants := map[string]auth.Role{}, s.grants.Get()
	maps.Copy(roles, u.Roles)
	for _, group := range groups {
		for _, grant := range grants[group] {
			roles[grant.Name] = auth.HigherRole(roles[grant.Name], grant.Role)
		}
	}
	return roles
}

func (s *Service) isAdmin(u *user) bool {
	return u.Admin || slices.Contains(s.groupsOf(u), s.config.Settings.Get().SSOAdminGroup)
}

func (s *Service) caller(email string, u *user) auth.Caller {
	return auth.UserCaller(email, s.isAdmin(u), s.rolesOf(u))
}

// Me describes a caller.
func (s *Service) Me(caller auth.Caller) client.Me {
	me := client.Me{Kind: "anonymous", Admin: caller.IsAdmin(), Teams: memberships(caller)}
	switch email := caller.Principal.Email(); {
	case email != "":
		u := s.users.Get(email)
		me.Kind, me.Name, me.HasPassword = "user", email, u != nil && u.Password != ""
	case caller.Principal.IsKey():
		me.Kind, me.Name = "key", string(caller.Principal[len(auth.KeyPrincipal("")):])
	case caller.IsAdmin():
		me.Kind = "admin"
	}
	return me
}

func memberships(caller auth.Caller) []client.Membership {
	list := []client.Membership{}
	for _, name := range caller.Teams() {
		list = append(list, client.Membership{Name: name, Role: caller.Role(name)})
	}
	return list
}

// committed is the error of a write that only adds: a node that has not heard of it asks the replicas.
func committed(err error) error {
	if errors.Is(err, collection.ErrNotSpread) {
		return nil
	}
	return err
}
