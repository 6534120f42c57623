package archive

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/slugring/slugring/kv"
)

// Read visits a backup's records, which the visitor may keep. Each is sound,
// but only a nil error says that they were all.
func Read(in io.Reader, visit kv.Visitor) (Origin, error) {
	r := reader{in: bufio.NewReader(in), sum: sha256.New()}
	var origin Origin
	if err := r.signature(); err != nil {
		return origin, err
	}
	for {
		kind, payload, err := r.frame()
		if err != nil {
			return origin, err
		}
		switch kind {
		case frameOrigin:
			err = json.Unmarshal(payload, &origin)
		case frameRecords:
			err = r.records(payload, visit)
		case frameFailure:
			err = fmt.Errorf("%w: %s", ErrAbandoned, payload)
		case frameEnd:
			return origin, r.end()
		default:
			err = r.damaged("a frame of an unknown kind")
		}
		if err != nil {
			return origin, err
		}
	}
}

type reader struct {
	in    *bufio.Reader
	sum   hash.Hash
	sound int // how many bytes have been checked
}

func (r *reader) signature() error {
	line, err := r.in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return err
	}
	found, isBackup := strings.CutPrefix(string(line), signature)
	switch {
	case found == version+"\n" && isBackup:
		r.sum.Write(line)
		r.sound = len(line)
		return nil
	case strings.HasPrefix(signature+version, string(line)):
		return fmt.Errorf("%w after %d bytes", ErrCutOff, len(line))
	case !isBackup:
		return ErrNotBackup
	}
	return fmt.Errorf("the backup has format %.8q and this slugring reads format %s: it is damaged, or needs a newer slugring",
		strings.TrimSuffix(found, "\n"), version)
}

func (r *reader) frame() (kind byte, payload []byte, err error) {
	head, err := r.take(5)
	if err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if size > maxFrameBytes {
		return 0, nil, r.damaged("a frame of an impossible length")
	}
	body, err := r.take(int(size) + sha256.Size)
	if err != nil {
		return 0, nil, err
	}
	r.sum.Write(head)
	r.sum.Write(body[:size])
	if !bytes.Equal(r.sum.Sum(nil), body[size:]) {
		return 0, nil, r.damaged("a wrong checksum")
	}
	r.sound += len(head) + len(body)
	return head[0], body[:size], nil
}

func (r *reader) take(size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(r.in, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%w after byte %d", ErrCutOff, r.sound)
	}
	return data, err
}

func (r *reader) records(packed []byte, visit kv.Visitor) error {
	block, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxFrameBytes+1))
	if err != nil || len(block) > maxFrameBytes {
		return r.damaged("records that do not unpack")
	}
	return visitRecords(block, visit)
}

func (r *reader) end() error {
	switch _, err := r.in.ReadByte(); {
	case err == nil:
		return r.damaged("data beyond its end")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func (r *reader) damaged(finding string) error {
	return fmt.Errorf("%w: %s after byte %d", ErrDamaged, finding, r.sound)
}
