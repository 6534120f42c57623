package server

import (
	"context"
	"fmt"

	"github.com/slugring/slugring/node/internal/access"
	"github.com/slugring/slugring/node/internal/adminapi"
	"github.com/slugring/slugring/node/internal/blocklist"
	"github.com/slugring/slugring/node/internal/input"
	"github.com/slugring/slugring/node/internal/linkapi"
	"github.com/slugring/slugring/node/internal/links"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/resolve"
	"github.com/slugring/slugring/node/internal/route"
)

// parsedFlags are the flags that need reading before they are used.
type parsedFlags struct {
	baseURL, adminToken string
	secrets             []string
	rules               *input.Rules
	proxies             access.Proxies
}

func (c *Config) parse() (flags parsedFlags, err error) {
	if flags.baseURL, err = c.baseURL(); err != nil {
		return flags, err
	}
	if flags.adminToken, err = c.adminToken(); err != nil {
		return flags, err
	}
	if flags.secrets, err = c.Cluster.secrets(); err != nil {
		return flags, err
	}
	if flags.proxies, err = access.ParseProxies(c.TrustedProxies); err != nil {
		return flags, fmt.Errorf("--trusted-proxies: %w", err)
	}
	flags.rules, err = input.NewRules(c.AllowScheme, flags.baseURL)
	return flags, err
}

// wire builds the services on the open store, and then lets each feature add itself.
func (n *Node) wire(flags parsedFlags) (err error) {
	if n.keys, err = access.OpenKeys(n.store); err != nil {
		return err
	}
	if n.blocked, err = blocklist.Open(n.store); err != nil {
		return err
	}
	n.links = links.NewService(n.store, flags.rules, n.blocked)
	// The link cache has half of --cache-size, and the collector lets a heap grow to twice what is live.
	n.resolver = resolve.New(n.store, uint64(n.config.CacheSize/4))
	n.redirects = redirect.NewHandler(n.resolver, n.blocked)
	n.guard = &route.Guard{
		Tokens: access.NewAuthenticator(n.keys), Links: n.links, Proxies: flags.proxies,
		Limiter: access.NewLimiter(n.config.RateLimit), Anonymous: n.config.Anonymous, BaseURL: flags.baseURL,
	}
	if flags.adminToken != "" {
		n.guard.Tokens.SetAdmin(access.HashToken(flags.adminToken))
	}
	n.routes = route.NewTable(n.guard, n.redirects.Serve, n.log)
	n.addHealthRoutes()
	linkapi.Add(n.routes, n.links)
	adminapi.Add(n.routes, n.store, n.keys, n.blocked)

	n.background(n.resolver.Run)
	n.background(func(ctx context.Context) { n.keys.Run(ctx, n.log) })
	n.background(func(ctx context.Context) { n.blocked.Run(ctx, n.log) })

	for _, wire := range []func() error{n.wireClicks, n.wireMove, n.wireWeb, n.wireOperate} {
		if err := wire(); err != nil {
			return err
		}
	}
	return nil
}
