package server

import (
	"github.com/slugring/slugring/node/internal/qr"
	"github.com/slugring/slugring/node/internal/web"
)

// WebConfig is the flags of the web app.
type WebConfig struct{}

func (n *Node) wireWeb() error {
	qr.Add(n.routes, n.redirects)
	return web.Add(n.routes, web.Config{Links: n.links, Visits: n.redirects, Anonymous: n.config.Anonymous})
}
