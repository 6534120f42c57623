package yield

import (
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func newTurns(t *testing.T, processors int) *Turns {
	t.Helper()
	before := runtime.GOMAXPROCS(processors)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	turns, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = turns.Close() })
	return turns
}

// listen returns a connection, and the count of bytes that a goroutine has read from its other end.
func listen(t *testing.T) (io.Writer, *atomic.Int64) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	var received atomic.Int64
	go func() {
		for buffer := make([]byte, 64); ; {
			n, err := server.Read(buffer)
			if received.Add(int64(n)); err != nil {
				return
			}
		}
	}()
	return client, &received
}

// Turns are counted, not timed. With Gosched in place of the wait, nothing is read.
func TestWhatArrivesIsReadWithinAFewTurns(t *testing.T) {
	const requests, turnsEach = 200, 20
	turns := newTurns(t, 1)
	client, received := listen(t)
	taken := 0
	for sent := int64(1); sent <= requests; sent++ {
		if _, err := client.Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		for ; received.Load() < sent; taken++ {
			if taken > requests*turnsEach {
				t.Fatalf("%d turns let only %d requests in", taken, received.Load())
			}
			turns.turnEnds = time.Time{}
			turns.Offer()
		}
	}
}

func TestBulkWorkKeepsItsTurn(t *testing.T) {
	turns := newTurns(t, 1)
	ends := time.Now().Add(time.Hour)
	turns.turnEnds = ends
	if turns.Offer(); !turns.turnEnds.Equal(ends) {
		t.Fatal("it waited in the middle of a turn")
	}
}

// More waits than a pipe holds bytes, by several workers, with no traffic to wake them.
func TestWorkersGoOnThroughIdlenessAndClose(t *testing.T) {
	const waits, workers = 70_000, 4
	turns := newTurns(t, 1)
	var done atomic.Int64
	var working sync.WaitGroup
	for range workers {
		working.Go(func() {
			for n := done.Add(1); n < waits+100; n = done.Add(1) {
				turns.mu.Lock()
				turns.turnEnds = time.Time{}
				turns.mu.Unlock()
				if turns.Offer(); n == waits {
					if err := turns.Close(); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	working.Wait()
}

func TestMoreProcessorsTakeNoTurns(t *testing.T) {
	turns := newTurns(t, 2)
	if turns.Offer(); turns != nil {
		t.Fatal("two processors got a pipe")
	}
}
