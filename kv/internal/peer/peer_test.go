package peer

import (
	"encoding/binary"
	"net"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/slugring/slugring/kv/internal/wire"
)

func framers(t *testing.T) (sender, receiver framer) {
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close(); far.Close() })
	return newFramer(near), newFramer(far)
}

func TestAFrameOutlivesTheNextWhateverItsSize(t *testing.T) {
	sender, receiver := framers(t)
	var sent, received []*wire.Replies
	for i, size := range []int{0, 100, 100, bufferBytes - 16, bufferBytes, 2 * frameBytes, 1} {
		answer := []byte(strings.Repeat(string(rune('a'+i)), size))
		sent = append(sent, &wire.Replies{Numbers: []uint64{uint64(i)}, Replies: []*wire.Reply{{Answer: answer}}})
	}
	written := make(chan error, len(sent))
	go func() {
		for _, frame := range sent {
			written <- sender.write(frame)
		}
	}()
	for range sent {
		frame := &wire.Replies{}
		if err := receiver.read(frame); err != nil {
			t.Fatal(err)
		}
		if err := <-written; err != nil {
			t.Fatal(err)
		}
		received = append(received, frame)
	}
	for i := range sent {
		if !proto.Equal(sent[i], received[i]) {
			t.Errorf("frame %d differs from what was sent", i)
		}
	}
}

func TestAnOversizeFrameIsRefusedByItsLength(t *testing.T) {
	sender, receiver := framers(t)
	go sender.conn.Write(binary.AppendUvarint(nil, maxFrame+1)) //nolint:errcheck // the read reports it
	if err := receiver.read(&wire.Requests{}); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}
