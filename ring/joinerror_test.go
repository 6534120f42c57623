package ring

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
)

func TestOnlyAnotherSecretIsBlamedOnTheSecret(t *testing.T) {
	if testing.Short() {
		t.Skip("waits 3 s for a silent peer")
	}
	start := func(key byte) *Gossip {
		g, err := gossipAs("a", bytes.Repeat([]byte{key}, 32))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { g.Close() })
		return g
	}
	// serve returns an address at which the first connection gets this treatment.
	serve := func(treat func(net.Conn)) string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				treat(conn)
				conn.Close()
			}
		}()
		return listener.Addr().String()
	}
	drain := func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }
	joiner := start(1)
	for want, addr := range map[string]string{
		"different --cluster-secret": start(2).Addr(),
		"paused or overloaded":       serve(drain),
		"it is stopping":             serve(func(net.Conn) {}),
		"not a gossip port":          serve(func(conn net.Conn) { _, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n"); drain(conn) }),
	} {
		err := joiner.Join(t.Context(), addr)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") != strings.Contains(want, "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
