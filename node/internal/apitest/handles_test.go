package apitest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/internal/testcluster"
)

func TestMoreClientsThanFileHandlesLeaveTheStoreItsShare(t *testing.T) {
	t.Parallel()
	const handles = 128
	address := testcluster.FreeAddr(t)
	serve := exec.Command("sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, handles), "sh",
		testcluster.Binary(t), "serve", "--listen", address, "--data-dir", t.TempDir(), "--read-timeout", "2m")
	must(t, serve.Start())
	t.Cleanup(func() { _ = serve.Process.Kill(); _ = serve.Wait() })

	dial := func() (net.Conn, error) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			t.Cleanup(func() { conn.Close() })
			err = conn.SetDeadline(time.Now().Add(time.Minute))
		}
		return conn, err
	}
	var first net.Conn
	testcluster.Eventually(t, func() (err error) {
		if first, err = dial(); err == nil {
			err = createOver(first, "https://example.com/")
		}
		return err
	})
	var last net.Conn
	for range 2 * handles {
		var err error
		last, err = dial()
		must(t, err)
	}
	if refusal, err := io.ReadAll(last); !strings.HasPrefix(string(refusal), "HTTP/1.1 503") {
		t.Fatalf("a client past the limit got %q, %v", refusal, err)
	}
	// Enough to fill the store's first log, so that it opens more files.
	for range 300 {
		must(t, createOver(first, "https://example.com/"+strings.Repeat("x", 2000)))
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
