package server

import (
	"context"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/v1/adminapi"
	"github.com/slugring/slugring/node/internal/httpapi/v1/bulk"
	"github.com/slugring/slugring/node/internal/httpapi/v1/linkapi"
	"github.com/slugring/slugring/node/internal/httpapi/v1/qr"
	"github.com/slugring/slugring/node/internal/httpapi/v1/statsapi"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/viral"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/web"
	"github.com/valyala/fasthttp"
)

// openServices builds on the open store what the routes use.
func (n *Node) openServices(flags parsedFlags) (err error) {
	if n.admin, err = auth.OpenAdmin(n.store, flags.adminToken); err != nil {
		return err
	}
	if n.keys, err = auth.OpenKeys(n.store); err != nil {
		return err
	}
	if n.blocked, err = blocklist.Open(n.store); err != nil {
		return err
	}
	if n.counter, err = clicks.Open(n.store, backup.LastRestore, n.log); err != nil {
		return err
	}
	flags.rules.Nodes = n.store.ClientAddrs
	n.monitor = n.newMonitor(flags)
	n.links = links.NewService(n.store, flags.rules, n.blocked)
	n.resolver = resolve.New(n.store, uint64(n.config.CacheSize-n.config.blockCacheSize()))
	n.guard = &route.Guard{
		Tokens: auth.NewAuthenticator(n.admin, n.keys), Links: n.links, Proxies: flags.proxies,
		Limiter: auth.NewLimiter(n.config.RateLimit), Anonymous: n.config.Anonymous, BaseURL: flags.baseURL,
	}

	n.tasks = []func(context.Context){
		n.resolver.Run,
		n.counter.Run,
		func(ctx context.Context) { n.admin.Run(ctx, n.log) },
		func(ctx context.Context) { n.admin.Announce(ctx, n.log) },
		func(ctx context.Context) { n.keys.Run(ctx, n.log) },
		func(ctx context.Context) { n.blocked.Run(ctx, n.log) },
		func(ctx context.Context) { n.monitor.Run(ctx, n.log) },
	}
	if flags.webhook != nil {
		watcher := &viral.Watcher{
			Rate: n.config.ViralRate, Quiet: n.config.ViralQuiet, BaseURL: flags.baseURL, Webhook: flags.webhook,
			Store: n.store, Counter: n.counter, Links: n.links, Logger: n.log,
		}
		n.tasks = append(n.tasks, watcher.Run)
	}
	return nil
}

func (n *Node) addRoutes(visitors *visitor.Describer) error {
	// Visits wait for the blocklist, since a host may have been blocked while this node was away.
	redirects := redirect.NewHandler(n.blocked.Known(), n.resolver, n.blocked)
	redirects.Log = n.log
	redirects.Record = func(request *fasthttp.RequestCtx, slug string, id uint64) {
		var buffer [visitor.MaxTraitsBytes]byte
		traits, bot := visitors.Describe(buffer[:0], request)
		n.counter.Record(clicks.Visit{Link: id, Slug: slug, At: request.Time(), Bot: bot, Traits: traits})
	}
	n.routes = route.NewTable(n.guard, redirects.Serve, n.log)
	n.addHealthRoutes()
	linkapi.Add(n.routes, n.links)
	adminapi.Add(n.routes, n.store, n.monitor, n.keys, n.blocked)
	statsapi.Add(n.routes, n.store, n.counter, n.links)
	bulk.Add(n.routes, n.store, n.links, n.log)
	backup.Add(n.routes, n.store, n.log)
	qr.Add(n.routes, redirects)
	if err := web.Add(n.routes, web.Config{Links: n.links, Visits: redirects, Anonymous: n.config.Anonymous}); err != nil {
		return err
	}
	n.addMonitoring()
	return nil
}
