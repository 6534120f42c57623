package server

import (
	_ "embed"
	"net/http"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

//go:embed health.yaml
var healthOpenAPI string

func (n *Node) addHealthRoutes() {
	ok := func(r *route.Request) error {
		return r.Send(http.StatusOK, "text/plain; charset=utf-8", []byte("ok\n"))
	}
	ready := func(r *route.Request) error {
		if err := n.readiness(); err != nil {
			return err
		}
		return ok(r)
	}
	n.routes.Add(healthOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/healthz", Access: route.Public, BeforeJoin: true, HealthCheck: true, Handle: ok},
		route.Route{Method: http.MethodGet, Path: "/readyz", Access: route.Public, BeforeJoin: true, HealthCheck: true, Handle: ready},
	)
}

// readiness returns why the node should get no traffic, or nil.
func (n *Node) readiness() error {
	if n.draining.Load() {
		return refusal.New(refusal.Unavailable, "this node is stopping")
	}
	select {
	case <-n.ready:
		return nil
	default:
		return store.NotJoined()
	}
}
