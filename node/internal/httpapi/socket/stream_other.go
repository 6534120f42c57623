//go:build !linux || race

package socket

import (
	"io"
	"net"
)

// The race detector must see the calls, to know that an answer comes before its reading.
func streamOf(inner net.Conn) io.ReadWriter { return inner }
