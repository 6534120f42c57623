package socket

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// onePipe accepts one end of a pipe, whose deadlines follow the test's clock.
type onePipe struct {
	net.Listener
	end net.Conn
}

func (p onePipe) Accept() (net.Conn, error) { return p.end, nil }

func pipe(t *testing.T) (server, client net.Conn) {
	end, client := net.Pipe()
	t.Cleanup(func() { client.Close() })
	server, err := NewListener(onePipe{end: end}, Limit{Connections: 1}, slog.Default()).Accept()
	if err != nil {
		t.Fatal(err)
	}
	return server, client
}

func TestTheLastDeadlineSetIsTheOneThatCounts(t *testing.T) {
	for _, seconds := range [][]time.Duration{{5}, {5, 9}, {9, 5}, {5, 120, 7}, {120, 5, 120, 6, 120}, {-1, 3}} {
		for name, block := range map[string]func(net.Conn, []byte) (int, error){"read": net.Conn.Read, "write": net.Conn.Write} {
			synctest.Test(t, func(t *testing.T) {
				server, _ := pipe(t)
				start := time.Now()
				for _, after := range seconds {
					if err := server.SetDeadline(start.Add(after * time.Second)); err != nil {
						t.Fatal(err)
					}
				}
				_, err := block(server, make([]byte, 1))
				if want := seconds[len(seconds)-1] * time.Second; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(start) != want {
					t.Errorf("with deadlines %v, a %s ended after %v with %v", seconds, name, time.Since(start), err)
				}
			})
		}
	}
}

func TestAWriteThatOutlastsALiftedDeadlineSendsEachByteOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pipe(t)
		if err := errors.Join(server.SetWriteDeadline(time.Now().Add(time.Second)), server.SetWriteDeadline(time.Time{})); err != nil {
			t.Fatal(err)
		}
		sent := []byte("abcdef")
		go func() {
			if n, err := server.Write(sent); n != len(sent) || err != nil {
				t.Errorf("wrote %d bytes: %v", n, err)
			}
			server.Close()
		}()
		head := make([]byte, 2)
		_, _ = io.ReadFull(client, head) // checked below
		time.Sleep(time.Hour)
		if tail, err := io.ReadAll(client); err != nil || !bytes.Equal(append(head, tail...), sent) {
			t.Errorf("read %q and %q: %v", head, tail, err)
		}
	})
}
