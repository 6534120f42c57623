// Package profiling serves Go's profiles to the admin, under /debug/pprof/.
package profiling

import (
	_ "embed"
	"net/http"
	"net/http/pprof"

	"github.com/slugring/slugring/node/internal/route"
	"github.com/valyala/fasthttp/fasthttpadaptor"
)

//go:embed openapi.yaml
var openAPI string

// Add adds the routes. There is no cmdline among them, since a command line can hold the cluster secret.
func Add(table *route.Table) {
	serve := func(r *route.Request, handler http.Handler) error {
		fasthttpadaptor.NewFastHTTPHandler(handler)(r.HTTP)
		return nil
	}
	table.Add(openAPI,
		route.Route{
			Method: http.MethodGet, Path: "/debug/pprof", Access: route.Admin, BeforeJoin: true, Undocumented: true,
			Handle: func(r *route.Request) error { return serve(r, http.HandlerFunc(pprof.Index)) },
		},
		route.Route{
			Method: http.MethodGet, Path: "/debug/pprof/{profile}", Access: route.Admin, BeforeJoin: true,
			Handle: func(r *route.Request) error { return serve(r, handlerOf(r.Param("profile"))) },
		},
	)
}

func handlerOf(profile string) http.Handler {
	switch profile {
	case "profile":
		return http.HandlerFunc(pprof.Profile)
	case "trace":
		return http.HandlerFunc(pprof.Trace)
	default:
		return pprof.Handler(profile)
	}
}
