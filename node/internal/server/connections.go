package server

import (
	"net/http"
	"syscall"

	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/route"
	"github.com/slugring/slugring/node/internal/socket"
	"github.com/valyala/fasthttp"
)

// reservedHandles is for the store's files, peers and scrapes.
const reservedHandles = 2048

// connectionLimit is kept by the listener, because fasthttp's own refusal has no
// Retry-After, and under TLS makes every new connection wait for one handshake.
func (n *Node) connectionLimit() socket.Limit {
	limit := socket.Limit{Connections: n.affordableConnections()}
	if n.config.TLSCert == "" {
		var refused fasthttp.RequestCtx
		route.WriteProblem(&refused, problem.New(http.StatusServiceUnavailable, "this node has too many connections open; try again"))
		refused.SetConnectionClose()
		limit.Refusal = func() []byte { return []byte(refused.Response.String()) } // each time, for the Date
	}
	return limit
}

// affordableConnections keeps clients from taking the file handles without which the store cannot write.
func (n *Node) affordableConnections() int {
	var handles syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &handles) != nil {
		return n.config.MaxConnections
	}
	spare := handles.Cur - min(handles.Cur/2, reservedHandles)
	if spare >= uint64(n.config.MaxConnections) {
		return n.config.MaxConnections
	}
	n.log.Warn("the limit on open files allows fewer connections than --max-connections; raise it with ulimit -n or LimitNOFILE",
		"openFiles", handles.Cur, "connections", spare)
	return int(spare)
}
