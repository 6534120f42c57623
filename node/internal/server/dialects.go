package server

import (
	"github.com/slugring/slugring/node/internal/httpapi/kutt"
	"github.com/slugring/slugring/node/internal/httpapi/shlink"
	"github.com/slugring/slugring/node/internal/httpapi/yourls"
)

// addDialects adds the APIs of other shorteners.
func (n *Node) addDialects() {
	shlink.Add(n.routes, shlink.Service{Links: n.links, Reports: n.reports, Clicks: n.counter, Domains: n.domains, Level: n.store.Level, Ready: n.readiness})
	yourls.Add(n.routes, &yourls.Services{
		Links: n.links, Reports: n.reports, Domains: n.domains, Tokens: n.guard.Tokens, Keys: n.keys, Accounts: n.accounts, Clock: n.config.Clock,
	})
	kutt.Add(n.routes, &kutt.Services{Links: n.links, Reports: n.reports, Domains: n.domains, Proxies: n.guard.Proxies, Clock: n.config.Clock, Counter: n.counter})
}
