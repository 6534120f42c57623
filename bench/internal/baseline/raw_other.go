//go:build !linux

package baseline

import (
	"io"
	"net"
)

func rawStream(conn *net.TCPConn) io.ReadWriter { return conn }
