package socket

import "golang.org/x/sys/unix"

const peerClosed = unix.POLLRDHUP
