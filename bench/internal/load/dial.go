package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	dialTimeout = 5 * time.Second
	redialPause = 20 * time.Millisecond
)

// socket is a non-blocking descriptor that Go's own poller does not watch.
type socket struct {
	fd     int
	server int // index into Plan.Servers
}

func (s socket) close() { unix.Close(s.fd) }

// dialer opens sockets. It redials in the background, since a dead host would
// otherwise stall the whole loop.
type dialer struct {
	servers   []*url.URL
	tls       *tls.Config
	redialled chan socket
	ctx       context.Context
	close     context.CancelFunc
}

func newDialer(servers []*url.URL, config *tls.Config) *dialer {
	ctx, cancel := context.WithCancel(context.Background())
	return &dialer{servers: servers, tls: config, redialled: make(chan socket), ctx: ctx, close: cancel}
}

// redial tries the servers after the given one until one answers.
func (d *dialer) redial(server int) {
	go func() {
		for d.ctx.Err() == nil {
			server = (server + 1) % len(d.servers)
			socket, err := d.dial(server)
			if err != nil {
				time.Sleep(redialPause)
				continue
			}
			select {
			case d.redialled <- socket:
			case <-d.ctx.Done():
				socket.close()
			}
			return
		}
	}()
}

func (d *dialer) dial(server int) (socket, error) {
	ctx, cancel := context.WithTimeout(d.ctx, dialTimeout)
	defer cancel()
	target := d.servers[server]
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	if target.Scheme == "https" {
		conn, err := (&tls.Dialer{Config: d.tls}).DialContext(ctx, "tcp", address)
		if err != nil {
			return socket{}, err
		}
		fd, err := relay(conn)
		return socket{fd, server}, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return socket{}, err
	}
	defer conn.Close()
	fd, err := duplicate(conn.(*net.TCPConn))
	return socket{fd, server}, err
}

func duplicate(conn syscall.Conn) (fd int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(controlErr, err)
}

// relay returns a descriptor that carries conn's plain text, so that the loop
// need not know TLS. Closing it closes conn.
func relay(conn net.Conn) (int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		conn.Close()
		return 0, err
	}
	for _, fd := range pair {
		unix.CloseOnExec(fd)
		err = errors.Join(err, unix.SetNonblock(fd, true))
	}
	near := os.NewFile(uintptr(pair[1]), "relay")
	pump := func(to io.WriteCloser, from io.Reader) {
		_, _ = io.Copy(to, from) // the loop sees any failure as a lost connection
		to.Close()
	}
	go pump(conn, near)
	go pump(near, conn)
	return pair[0], err
}
