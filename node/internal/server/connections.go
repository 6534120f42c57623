package server

import (
	"net"
	"syscall"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

const (
	// reservedHandles is for the store's files, peers and scrapes.
	reservedHandles = 2048
	// waitingBytes bounds the memory that slow clients hold.
	waitingBytes = 96 << 20
)

// serve handles a request that has arrived whole.
func (n *Node) serve(request *fasthttp.RequestCtx) {
	conn := socket.Of(request.Conn())
	if !conn.RequestRead() {
		refuseConnection(request)
		return
	}
	n.observe(request, n.route(request))
	if request.Response.IsBodyStream() {
		return // it is still being made, so the connection keeps its place
	}
	conn.AnswerMade(len(request.Response.Body()) + len(request.Request.Header.RawHeaders()))
}

func followRequests(conn net.Conn, state fasthttp.ConnState) {
	switch state {
	case fasthttp.StateActive:
		socket.Of(conn).RequestBegan()
	case fasthttp.StateIdle, fasthttp.StateClosed:
		socket.Of(conn).RequestEnded()
	}
}

func refuseConnection(request *fasthttp.RequestCtx) {
	_ = route.WriteProblem(request, refusal.New(refusal.Unavailable, "this node has too many connections open; try again").WithCode(code.NodeBusy))
	request.SetConnectionClose()
}

// connectionLimit is kept by the listener, because fasthttp's own refusal has no
// Retry-After, and under TLS makes every new connection wait for one handshake.
func (n *Node) connectionLimit() socket.Limit {
	limit := socket.Limit{Connections: n.affordableConnections(), WaitingBytes: waitingBytes, RequestBytes: maxHeaderBytes + route.DefaultMaxBody}
	if !n.config.servesTLS() {
		var refused fasthttp.RequestCtx
		refuseConnection(&refused)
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
