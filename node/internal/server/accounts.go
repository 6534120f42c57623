package server

import (
	"cmp"
	"errors"
	"strings"

	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/auth/audit"
	"github.com/slugring/slugring/node/internal/auth/sso"
	v1 "github.com/slugring/slugring/node/internal/httpapi/v1"
)

// singleSignOn returns nil without --oidc-issuer.
func (s *Settings) singleSignOn() (*sso.Provider, error) {
	secret, err := readSecrets("--oidc-client-secret", s.OIDCClientSecret, s.OIDCClientSecretFile)
	switch {
	case err != nil:
		return nil, err
	case s.OIDCIssuer != "":
		return sso.New(s.OIDCIssuer, s.OIDCClientID, strings.Join(secret, "\n"))
	case s.OIDCClientID != "" || len(secret) > 0:
		return nil, errors.New("--oidc-client-id and --oidc-client-secret need --oidc-issuer, the provider's URL")
	}
	return nil, nil
}

func (n *Node) openAccounts(flags parsedFlags) (err error) {
	n.provider, n.audit = flags.provider, audit.New(n.store, n.settings, n.config.Clock, n.log)
	n.accounts, err = account.Open(account.Config{
		Cluster: n.store, Collections: n.collections, Settings: n.settings, Keys: n.keys, Hasher: n.passwords, Clock: n.config.Clock,
	})
	n.links.SetTeams(n.accounts)
	return err
}

func (n *Node) addAccountRoutes() {
	v1.AddSessions(n.routes, n.accounts, n.provider, n.audit, n.log)
	v1.AddUsers(n.routes, n.accounts, n.audit)
	v1.AddTeams(n.routes, n.accounts, n.links, n.domains)
	v1.AddKeys(n.routes, n.admin, n.keys, n.accounts, n.config.Clock)
}

func (n *Node) suggestSetup() {
	if n.accounts.NeedsSetup() {
		n.log.Info("there is no user yet; make the first admin on the setup page, or with `slugring user invite EMAIL --admin`. Both need the admin token",
			"page", cmp.Or(n.guard.BaseURL, n.URL())+"/app/setup")
	}
}
