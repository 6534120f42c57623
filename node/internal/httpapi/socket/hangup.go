package socket

import (
	"context"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hangUpInterval is how often slow work asks whether its client is still there. Quick work never asks.
const hangUpInterval = 100 * time.Millisecond

// WhileConnected returns a context that ends soon after the client has closed its side of the connection.
func (c *Conn) WhileConnected() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	timer := time.AfterFunc(hangUpInterval, func() {
		ticker := time.NewTicker(hangUpInterval)
		defer ticker.Stop()
		for !c.clientGone() {
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
		cancel()
	})
	return ctx, func() { timer.Stop(); cancel() }
}

// clientGone polls, because a read would take the bytes of a pipelined request, and a peek cannot see past them.
func (c *Conn) clientGone() (gone bool) {
	inner, ok := c.Conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := inner.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			polled := []unix.PollFd{{Fd: int32(fd), Events: peerClosed}}
			_, err := unix.Poll(polled, 0)
			gone = err == nil && polled[0].Revents&(peerClosed|unix.POLLHUP|unix.POLLERR) != 0
		})
	}
	return gone || err != nil
}
