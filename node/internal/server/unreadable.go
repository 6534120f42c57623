package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"
)

const discardStep = 256 << 10

// discards paces the reading of refused bodies, in bytes a second. Unpaced, a flood of them takes every processor.
var discards = rate.NewLimiter(256<<20, discardStep)

// continueUnlessRefused spares a client that asks first from sending a body that has no room.
func continueUnlessRefused(request *fasthttp.RequestCtx) int {
	if route.Refused(request) {
		return request.Response.StatusCode()
	}
	return http.StatusContinue
}

// refuseUnreadable answers a request that never reached a handler.
func (n *Node) refuseUnreadable(request *fasthttp.RequestCtx, err error) {
	switch {
	case socket.Of(request.Conn()).Unused():
		// Clients open connections ahead of need, and would take a 408 for the answer to their next request.
		_ = request.Conn().Close()
		return
	case route.Refused(request):
		n.answerAndLinger(request)
		return
	case socket.Of(request.Conn()).Evicted():
		refuseConnection(request)
		return
	}
	var why error = refusal.BadInput("the request is not valid HTTP")
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		why = problem.New(http.StatusRequestHeaderFieldsTooLarge, code.TooLarge, "the request's headers are over 64 KiB")
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		why = refusal.New(refusal.TooLarge, "the body is too large: the limit is 128 KiB, or 16 MiB for a batch with a valid token").WithCode(code.BodyTooLarge)
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		why = problem.New(http.StatusRequestTimeout, code.RequestTimeout, "the request did not arrive within %v", n.config.ReadTimeout)
	}
	status := route.WriteProblem(request, why).Status
	// These refusals say nothing of the cluster, and the request's own headers are lost.
	request.Response.Header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	if status == http.StatusRequestEntityTooLarge || status == http.StatusRequestHeaderFieldsTooLarge {
		n.answerAndLinger(request)
	}
}

// answerAndLinger sends the answer now, and discards the rest of the request. Closing with bytes
// unread resets the connection, and a client that sends all before it reads would see only that.
func (n *Node) answerAndLinger(request *fasthttp.RequestCtx) {
	conn, ok := request.Conn().(interface {
		net.Conn
		CloseWrite() error
	})
	ctx, cancel := context.WithTimeout(context.Background(), n.config.ReadTimeout)
	defer cancel()
	if !ok || conn.SetDeadline(time.Now().Add(n.config.ReadTimeout)) != nil {
		return
	}
	request.SetConnectionClose()
	_, err := request.Response.WriteTo(conn)
	// This also keeps fasthttp from sending the answer again.
	err = errors.Join(err, conn.CloseWrite())
	for err == nil { // until the client closes, or the deadline
		if _, err = io.CopyN(io.Discard, conn, discardStep); err == nil {
			err = discards.WaitN(ctx, discardStep)
		}
	}
}
