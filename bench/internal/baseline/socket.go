package baseline

import (
	"io"
	"net"
	"runtime"
	"time"
)

// tunedListener gives the empty handler a node's two socket optimisations, so that a ratio of
// the two shows what the node's handler costs. It follows node/internal/httpapi/socket.
type tunedListener struct{ net.Listener }

func (l tunedListener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tunedConn{Conn: inner, stream: rawStream(inner.(*net.TCPConn)), yields: runtime.GOMAXPROCS(0) <= 8}, nil
}

type tunedConn struct {
	net.Conn
	stream io.ReadWriter
	yields bool
	skip   int // writes left before the next yield
}

var started = time.Now()

func (c *tunedConn) Read(buffer []byte) (int, error) { return c.stream.Read(buffer) }

// Write lets waiting requests be handled first. If there were hardly any, the next 15 writes do not.
func (c *tunedConn) Write(data []byte) (int, error) {
	if c.skip > 0 {
		c.skip--
	} else if c.yields {
		before := time.Since(started)
		runtime.Gosched()
		if time.Since(started)-before < 50*time.Microsecond {
			c.skip = 15
		}
	}
	return c.stream.Write(data)
}
