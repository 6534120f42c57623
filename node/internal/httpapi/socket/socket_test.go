package socket

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
)

func connect() (server, client net.Conn, stop func(), err error) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer inner.Close()
	if client, err = net.Dial("tcp", inner.Addr().String()); err != nil {
		return nil, nil, nil, err
	}
	server, err = NewListener(inner, Limit{Connections: 1}, slog.Default()).Accept()
	return server, client, func() { server.Close(); client.Close() }, err
}

func connected(t *testing.T) (server, client net.Conn) {
	server, client, stop, err := connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return server, client
}

func TestAConnectionKeepsTheContractOfNetConn(t *testing.T) { nettest.TestConn(t, connect) }

func TestAWriteLargerThanTheSocketsBuffersArrivesWhole(t *testing.T) {
	server, client := connected(t)
	sent := make([]byte, 32<<20)
	rand.Read(sent)
	go func() {
		if n, err := server.Write(sent); n != len(sent) || err != nil {
			t.Errorf("wrote %d bytes: %v", n, err)
		}
		server.Close()
	}()
	if received, err := io.ReadAll(client); err != nil || !bytes.Equal(received, sent) {
		t.Errorf("read %d bytes of %d, or other bytes: %v", len(received), len(sent), err)
	}
}

func TestAResetIsAnErrorAndNotAnEnd(t *testing.T) {
	server, client := connected(t)
	if err := errors.Join(client.(*net.TCPConn).SetLinger(0), client.Close()); err != nil {
		t.Fatal(err)
	}
	if n, err := server.Read(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("read %d bytes: %v", n, err)
	}
	if n, err := server.Write([]byte("x")); n != 0 || !errors.Is(err, syscall.EPIPE) {
		t.Errorf("wrote %d bytes: %v", n, err)
	}
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	server, client := connected(t)
	go func() { _, _ = io.Copy(struct{ io.Writer }{client}, struct{ io.Reader }{client}) }()
	buffer := []byte("x")
	if allocations := testing.AllocsPerRun(1000, func() {
		_, writeErr := server.Write(buffer)
		if _, err := server.Read(buffer); err != nil || writeErr != nil {
			t.Fatal(writeErr, err)
		}
	}); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// starved fails its first accepts.
type starved struct {
	net.Listener
	failures []error
}

func (s *starved) Accept() (net.Conn, error) {
	if len(s.failures) == 0 {
		return s.Listener.Accept()
	}
	err := s.failures[0]
	s.failures = s.failures[1:]
	return nil, &net.OpError{Op: "accept", Err: err}
}

func TestOnlyClosingEndsAListener(t *testing.T) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer inner.Close()
	client, err := net.Dial("tcp", inner.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var log bytes.Buffer
	listener := NewListener(&starved{inner, []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM}}, Limit{Connections: 1}, slog.New(slog.NewTextHandler(&log, nil)))
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	server.Close()
	if !bytes.Contains(log.Bytes(), []byte(syscall.EMFILE.Error())) {
		t.Errorf("the log is %q", &log)
	}
	listener.Close()
	if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestWorkEndsWhenItsClientHasGoneAndNotBefore(t *testing.T) {
	server, client := connected(t)
	ctx, stop := Of(server).WhileConnected()
	defer stop()
	// Unread bytes, such as a pipelined request or TLS's closing alert, must neither end the work nor hide the end.
	if _, err := client.Write([]byte("next")); err != nil || Of(server).clientGone() {
		t.Fatalf("the client counts as gone: %v", err)
	}
	client.Close()
	<-ctx.Done()
}

func TestARequestOnAnEvictedConnectionIsNotHandled(t *testing.T) {
	server, _ := connected(t)
	first := Of(server)
	newcomer := func() bool {
		end, _ := net.Pipe()
		return first.table.add(newConn(end, first.table))
	}
	first.RequestBegan()
	if !first.RequestRead() || newcomer() {
		t.Fatal("a connection lost its place while its request was handled")
	}
	if first.AnswerMade(1); newcomer() {
		t.Fatal("a connection lost its place before its answer could be sent")
	}
	if first.RequestEnded(); !newcomer() {
		t.Fatal("an idle connection kept its place")
	}
	if first.RequestBegan(); first.RequestRead() {
		t.Error("a request whose answer cannot be sent may be handled")
	}
}
