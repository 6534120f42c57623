package server

import (
	"cmp"

	"github.com/slugring/slugring/node/client"
	v1 "github.com/slugring/slugring/node/internal/httpapi/v1"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/stats/viral"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/stats/webhook"
)

// openInsight builds on the links and the click counter what reports on them and sends their events.
func (n *Node) openInsight(flags parsedFlags) (err error) {
	n.identifier = &visitor.Identifier{Proxies: flags.proxies}
	n.reports = report.NewService(n.store, n.links, n.counter.Now, cmp.Or(n.config.ReportLimits, report.DefaultLimits), n.log)
	baseURL := cmp.Or(flags.baseURL, n.URL())
	if n.webhooks, err = webhook.Open(webhook.Config{
		Store: n.store, Collections: n.collections, Now: n.counter.Now, QueueBytes: webhook.DefaultQueueBytes, Log: n.log,
		View: func(l link.Link) client.Link { return v1.View(baseURL, l) },
	}); err != nil {
		return err
	}
	n.links.Observe(n.webhooks)
	n.watcher = viral.NewWatcher(viral.Config{
		Rate: n.config.ViralRate, Quiet: n.config.ViralQuiet, BaseURL: flags.baseURL, Webhook: flags.webhook, Events: n.webhooks,
	}, n.store, n.counter, n.links, n.log)
	n.tasks = append(n.tasks, n.reports.Run, n.webhooks.Run, n.watcher.Run)
	return nil
}
