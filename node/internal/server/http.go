package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/server/certificate"
	"github.com/valyala/fasthttp"
)

const (
	maxHeaderBytes = 64 << 10
	writeTimeout   = 30 * time.Second

	certificateCheckInterval = time.Second
)

// listen opens the address that a flag gave.
func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%w. Stop what holds that address, or choose another with %s", err, flag)
	case err != nil:
		return nil, fmt.Errorf("%w. Give %s an address that this process may bind, such as 127.0.0.1:8080 or :8080", err, flag)
	}
	return listener, nil
}

func (n *Node) newHTTPServer() *fasthttp.Server {
	return &fasthttp.Server{
		Handler: n.serve, HeaderReceived: n.routes.Limits, ExpectHandler: continueUnlessRefused,
		ErrorHandler: n.refuseUnreadable, ConnState: followRequests,
		ReadBufferSize: maxHeaderBytes, MaxRequestBodySize: route.DefaultMaxBody,
		Concurrency: math.MaxInt32, // the listener keeps the limit
		ReadTimeout: n.config.ReadTimeout, WriteTimeout: writeTimeout, IdleTimeout: n.config.IdleTimeout,
		DisablePreParseMultipartForm: true, NoDefaultServerHeader: true, NoDefaultContentType: true, CloseOnShutdown: true,
		// Its messages are of clients' faults, and without this they quote headers, tokens included.
		SecureErrorLogMessage: true, Logger: debugLogger{n.log},
	}
}

func (n *Node) openTLS() error {
	if n.config.TLSCert == "" && n.config.TLSKey == "" {
		return nil
	}
	if n.config.TLSCert == "" || n.config.TLSKey == "" {
		return errors.New("HTTPS needs both --tls-cert and --tls-key; they may name the same file")
	}
	files, err := certificate.Load(n.config.TLSCert, n.config.TLSKey)
	if err != nil {
		return err
	}
	n.certificate = files

	// This is not one of the tasks, because those wait for the node to join.
	ctx, stop := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { files.Follow(ctx, certificateCheckInterval, n.log) })
	n.onClose(func() { stop(); following.Wait() })
	return nil
}

type debugLogger struct{ log *slog.Logger }

// Printf cuts an error where it begins to quote. Even with SecureErrorLogMessage
// fasthttp quotes a header that it cannot read, which may hold a token.
func (d debugLogger) Printf(format string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i], _, _ = strings.Cut(err.Error(), `"`)
		}
	}
	d.log.Debug(fmt.Sprintf(format, args...))
}
