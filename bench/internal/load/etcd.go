package load

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"net/url"

	"github.com/slugring/slugring/bench/internal/links"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/encoding/protowire"
)

// EtcdPut stores destinations under new slugs through etcd's gRPC API. Its JSON
// gateway, or a full gRPC client on the same processors, would handicap etcd.
func EtcdPut() Workload {
	return Workload{func(server *url.URL) dialogue { return newPutDialogue(server.Host) }}
}

const (
	frameHeaderBytes = 9
	initialWindow    = 65535
)

// putDialogue is as much of gRPC as one small call at a time needs. It writes
// to memory only, so it does not look at write errors.
type putDialogue struct {
	unsent   bytes.Buffer
	framer   *http2.Framer // writes to unsent
	block    bytes.Buffer
	encoder  *hpack.Encoder // writes to block
	headers  []hpack.HeaderField
	calls    uint32
	gotReply bool
}

func newPutDialogue(host string) *putDialogue {
	d := &putDialogue{headers: []hpack.HeaderField{
		{Name: ":method", Value: "POST"},
		{Name: ":scheme", Value: "http"},
		{Name: ":path", Value: "/etcdserverpb.KV/Put"},
		{Name: ":authority", Value: host},
		{Name: "content-type", Value: "application/grpc"},
		{Name: "te", Value: "trailers"},
	}}
	d.framer, d.encoder = http2.NewFramer(&d.unsent, nil), hpack.NewEncoder(&d.block)
	d.unsent.WriteString(http2.ClientPreface)
	_ = d.framer.WriteSettings()
	_ = d.framer.WriteWindowUpdate(0, math.MaxInt32-initialWindow)
	return d
}

func (d *putDialogue) request(buf []byte) []byte {
	stream := 2*d.calls + 1
	d.calls++
	d.gotReply = false
	d.block.Reset()
	for _, field := range d.headers {
		_ = d.encoder.WriteField(field)
	}
	_ = d.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: d.block.Bytes(), EndHeaders: true})
	_ = d.framer.WriteData(stream, true, appendPut(buf)[len(buf):])
	return append(buf, d.unsent.Next(d.unsent.Len())...)
}

// appendPut appends a PutRequest behind gRPC's compression flag and length.
func appendPut(buf []byte) []byte {
	const keyField, valueField = 1, 2
	var slug [7]byte
	var destination [80]byte
	buf = append(buf, 0, 0, 0, 0, 0)
	start := len(buf)
	buf = protowire.AppendBytes(protowire.AppendTag(buf, keyField, protowire.BytesType), randomSlug(slug[:]))
	buf = protowire.AppendBytes(protowire.AppendTag(buf, valueField, protowire.BytesType), links.AppendDestination(destination[:0], rand.Uint64()))
	binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
	return buf
}

func (d *putDialogue) read(data []byte) (v verdict) {
	for rest := data; len(rest) >= frameHeaderBytes; rest = data[v.consumed:] {
		size := frameHeaderBytes + int(binary.BigEndian.Uint32(rest)>>8)
		if len(rest) < size {
			break
		}
		v.consumed += size
		switch kind, flags := http2.FrameType(rest[3]), http2.Flags(rest[4]); {
		case kind == http2.FrameData:
			d.gotReply = true
		case kind == http2.FrameHeaders && flags.Has(http2.FlagHeadersEndStream):
			v.done = true
			if !d.gotReply { // a call that failed has trailers and no reply
				v.failure = WrongBody
			}
		case kind == http2.FrameSettings && !flags.Has(http2.FlagSettingsAck):
			_ = d.framer.WriteSettingsAck()
		case kind == http2.FrameGoAway:
			return verdict{done: true, last: true, failure: Disconnected}
		}
	}
	return v
}
