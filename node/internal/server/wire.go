package server

import (
	"context"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/password"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	v1 "github.com/slugring/slugring/node/internal/httpapi/v1"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/limit"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/store/settings"
	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/web"
)

// An address may make linkGuesses wrong guesses at a link's password, and then one each linkGuessEvery.
const linkGuesses, linkGuessEvery = 10, time.Minute

// openServices builds on the open store what the routes use.
func (n *Node) openServices(flags parsedFlags) (err error) {
	if n.admin, err = auth.OpenAdminToken(n.store, flags.adminToken); err != nil {
		return err
	}
	if n.collections, err = collection.OpenRegistry(n.store, n.log); err != nil {
		return err
	}
	if n.settings, err = settings.Open(n.store, n.collections); err != nil {
		return err
	}
	if n.keys, err = auth.OpenKeys(n.store, n.collections, n.config.Clock); err != nil {
		return err
	}
	if n.blocked, err = blocklist.Open(n.collections); err != nil {
		return err
	}
	if n.domains, err = domain.Open(n.store, n.collections, flags.rules, n.config.Clock); err != nil {
		return err
	}
	if n.counter, err = clicks.Open(n.store, backup.LastRestore, n.config.Clock.Now, n.log); err != nil {
		return err
	}
	flags.visitors.CheckCountries(n.log)
	flags.rules.Nodes = n.store.ClientAddrs
	n.monitor = n.newMonitor(flags)
	n.purger = purge.New(n.store, n.config.Clock)
	n.passwords, n.limits = password.NewHasher(), limit.Open(n.store)
	n.purger.Add(n.limits)
	gates := links.Gates{Passwords: n.passwords, Counters: n.limits, KnowsCountries: n.config.CountryDB != "" || n.config.CountryHeader != ""}
	n.links = links.NewService(n.store, flags.rules, n.blocked, n.domains, n.config.Clock, n.purger, gates)
	if err := n.openAccounts(flags); err != nil {
		return err
	}
	n.resolver = resolve.New(n.store, uint64(n.config.CacheSize-n.config.blockCacheSize()))
	n.guard = &route.Guard{
		Tokens: auth.NewAuthenticator(n.admin, n.keys), Accounts: n.accounts, Audit: n.audit, Proxies: flags.proxies,
		Limiter: auth.NewLimiter(n.config.RateLimit), Anonymous: n.config.Anonymous, BaseURL: flags.baseURL,
	}

	n.tasks = []func(context.Context){
		n.resolver.Run,
		func(ctx context.Context) { n.store.OnForcedRemoval(ctx, n.resolver.Forget) },
		n.counter.Run,
		n.newSweeper().Run,
		func(ctx context.Context) { n.admin.Run(ctx, n.log) },
		func(ctx context.Context) { n.admin.Announce(ctx, n.log) },
		n.collections.Run,
		n.keys.Run,
		n.audit.Run,
		n.blocked.Run,
		n.scanCases,
		func(ctx context.Context) { n.monitor.Run(ctx, n.log) },
	}
	n.scheduleBackups(flags.backups)
	return n.openInsight(flags)
}

func (n *Node) addRoutes(visitors *visitor.Describer) error {
	redirects := redirect.NewHandler(redirect.Config{
		Resolver: n.resolver, Blocked: n.blocked, Domains: n.domains, Recorder: n.newRecorder(visitors), Clock: n.config.Clock, Log: n.log,
		Visitors: visitors, Counters: n.limits, Passwords: n.passwords, Guesses: auth.NewAttempts(n.store, "link", linkGuesses, linkGuessEvery),
	})
	site, err := web.Load(web.Config{Links: n.links, Domains: n.domains, Visits: redirects, Guard: n.guard, Anonymous: n.config.Anonymous, Level: n.store.Level})
	if err != nil {
		return err
	}
	n.routes = route.NewTable(n.guard, site, n.log)
	n.addHealthRoutes()
	v1.AddLinks(n.routes, n.links, n.reports)
	v1.AddAdmin(n.routes, n.store, n.monitor, n.blocked)
	n.addAccountRoutes()
	v1.AddDomains(n.routes, v1.Domains{Registry: n.domains, TeamName: n.accounts.TeamName, Certificate: n.certificateState})
	v1.AddSettings(n.routes, n.settings)
	v1.AddStats(n.routes, n.counter, n.reports, n.links)
	v1.AddWebhooks(n.routes, n.webhooks)
	v1.AddTransfer(n.routes, n.store, n.links, n.log)
	v1.AddBackup(n.routes, n.store, n.log)
	v1.AddQR(n.routes, n.links, redirects)
	v1.AddTrials(n.routes, n.links, redirects)
	n.addDialects()
	site.Add(n.routes)
	n.addMonitoring()
	return nil
}
