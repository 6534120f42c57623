// Package profiling serves Go's profiles to the admin, under /debug/pprof/.
package profiling

import (
	_ "embed"
	"net/http"
	"net/http/pprof"
	"runtime"
	"strconv"
	"sync"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp/fasthttpadaptor"
)

// maxTraceSeconds bounds a trace, which grows with the traffic and may wait in memory for its reader.
const maxTraceSeconds = 30

//go:embed openapi.yaml
var openAPI string

// Add adds the routes. There is no cmdline among them, since a command line can hold the cluster secret.
func Add(table *route.Table) {
	table.Add(openAPI,
		route.Route{
			Method: http.MethodGet, Path: "/debug/pprof", Access: route.Admin, BeforeJoin: true, Undocumented: true,
			Handle: func(r *route.Request) error { return serve(r, http.HandlerFunc(pprof.Index)) },
		},
		route.Route{
			Method: http.MethodGet, Path: "/debug/pprof/{profile}", Access: route.Admin, BeforeJoin: true,
			Pool: route.Downloads, Handle: serveProfile,
		},
	)
}

func serveProfile(r *route.Request) error {
	switch profile := r.Param("profile"); profile {
	case "profile":
		return serve(r, http.HandlerFunc(pprof.Profile))
	case "trace":
		if seconds, _ := strconv.ParseFloat(r.Query("seconds"), 64); seconds > maxTraceSeconds {
			return refusal.BadInput("a trace can last %d seconds at most", maxTraceSeconds)
		}
		return serve(r, http.HandlerFunc(pprof.Trace))
	case "mutex":
		if r.Query("seconds") != "" {
			defer sampleMutexes()()
		}
		return serve(r, pprof.Handler(profile))
	default:
		return serve(r, pprof.Handler(profile))
	}
}

// mutexSampling is the process's, since the runtime's setting is.
var mutexSampling struct {
	sync.Mutex
	profiles int
}

// sampleMutexes has the runtime record every wait for a lock, which costs too much to leave on.
func sampleMutexes() (stop func()) {
	count := func(change int) {
		mutexSampling.Lock()
		defer mutexSampling.Unlock()
		mutexSampling.profiles += change
		runtime.SetMutexProfileFraction(min(mutexSampling.profiles, 1))
	}
	count(1)
	return func() { count(-1) }
}

func serve(r *route.Request, handler http.Handler) error {
	fasthttpadaptor.NewFastHTTPHandler(handler)(r.HTTP)
	return nil
}
