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

func newPoller(t *testing.T, processors int) *Poller {
	t.Helper()
	before := runtime.GOMAXPROCS(processors)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	poller, err := NewPoller()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = poller.Close() })
	return poller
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
	worker := newPoller(t, 1).Background()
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
			worker.turnEnds = time.Time{}
			worker.Offer()
		}
	}
}

func TestBulkWorkKeepsItsTurn(t *testing.T) {
	worker := newPoller(t, 1).Background()
	ends := time.Now().Add(time.Hour)
	worker.turnEnds = ends
	if worker.Offer(); !worker.turnEnds.Equal(ends) {
		t.Fatal("it waited in the middle of a turn")
	}
}

// A call that went on giving way would time out on a saturated node.
func TestACallStopsGivingWay(t *testing.T) {
	worker := newPoller(t, 1).Call()
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); {
		worker.turnEnds = time.Time{}
		if worker.Pass(); worker.turnEnds.IsZero() {
			return
		}
	}
	t.Fatal("it still waits after a minute")
}

// The first worker waits more often than a pipe holds bytes, with no traffic to wake it.
func TestWorkersGoOnThroughIdlenessAndClose(t *testing.T) {
	poller := newPoller(t, 1)
	var closed atomic.Bool
	var others sync.WaitGroup
	for range 3 {
		others.Go(func() {
			worker := poller.Background()
			for !closed.Load() {
				worker.Pass()
			}
			worker.Pass()
		})
	}
	worker := poller.Background()
	for range 70_000 {
		worker.Pass()
	}
	err := poller.Close()
	closed.Store(true)
	if others.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestMoreProcessorsTakeNoTurns(t *testing.T) {
	poller := newPoller(t, 2)
	poller.Background().Offer()
	if poller.Call().Pass(); poller != nil {
		t.Fatal("two processors got a pipe")
	}
}
