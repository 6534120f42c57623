package api_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// process is a lone node under a shell that limits its file handles.
type process struct {
	*exec.Cmd
	t       *testing.T
	address string
}

func newProcess(t *testing.T, handles int, flags ...string) process {
	address := testcluster.FreeAddr(t)
	ctx, kill := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(kill)
	arguments := []string{
		"-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, handles), "sh",
		testcluster.Binary(t), "serve", "--listen", address, "--data-dir", t.TempDir(), "--read-timeout", "2m",
	}
	return process{exec.CommandContext(ctx, "sh", append(arguments, flags...)...), t, address}
}

// start returns a connection over which a link has been made.
func (p process) start() (conn net.Conn) {
	must(p.t, p.Start())
	p.t.Cleanup(func() { _ = p.Wait() }) // the test's context has killed it
	testcluster.Eventually(p.t, func() (err error) {
		if conn, err = p.dial(); err == nil {
			err = createOver(conn, "https://example.com/")
		}
		return err
	})
	return conn
}

func (p process) dial() (net.Conn, error) {
	conn, err := net.Dial("tcp", p.address)
	if err != nil {
		return nil, err
	}
	p.t.Cleanup(func() { conn.Close() })
	return conn, conn.SetDeadline(time.Now().Add(time.Minute))
}

func TestANodeServesAndStopsWhateverBecomesOfItsLogsReader(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"gone", "stalled"} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			reader, writer, err := os.Pipe()
			must(t, err)
			defer reader.Close()
			defer writer.Close()
			p := newProcess(t, 256, "--access-log=-")
			if p.Stdout = writer; fate == "gone" {
				p.Stderr = writer
				reader.Close()
			}
			conn := p.start()
			for range 1000 { // more lines than a pipe holds
				must(t, createOver(conn, "https://example.com/"))
			}
			must(t, p.Process.Signal(syscall.SIGTERM))
			must(t, p.Wait())
		})
	}
}

func TestMoreClientsThanFileHandlesLeaveTheStoreItsShare(t *testing.T) {
	t.Parallel()
	const handles = 128
	p := newProcess(t, handles)
	p.start()
	for range 2 * handles {
		_, err := p.dial()
		must(t, err)
	}
	// A client is refused until one of the silent connections has had its time to speak.
	var admitted net.Conn
	testcluster.Eventually(t, func() (err error) {
		admitted, err = p.dial()
		must(t, err)
		return createOver(admitted, target)
	})
	// Enough to fill the store's first log, so that it opens more files.
	for range 300 {
		must(t, createOver(admitted, "https://example.com/"+strings.Repeat("x", 2000)))
	}
}

func createOver(conn net.Conn, destination string) error {
	create, err := http.NewRequest(http.MethodPost, "http://localhost"+linksPath, strings.NewReader("destination="+destination))
	if err != nil {
		return err
	}
	if err := create.Write(conn); err != nil {
		return err
	}
	got, err := http.ReadResponse(bufio.NewReader(conn), create)
	if err != nil {
		return err
	}
	defer got.Body.Close()
	if body, err := io.ReadAll(got.Body); err != nil || got.StatusCode != http.StatusCreated {
		return errors.Join(err, fmt.Errorf("got %s: %s", got.Status, body))
	}
	return nil
}
