package archive

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash"
	"io"

	"github.com/slugring/slugring/kv"
)

// Write writes a backup of what walk visits. If walk fails, the file ends with
// the reason, so that whoever reads it from a stream is told.
func Write(out io.Writer, origin Origin, walk func(kv.Visitor) error) error {
	header, err := json.Marshal(origin)
	if err != nil {
		return err
	}
	w := writer{out: out, sum: sha256.New()}
	if _, err := io.WriteString(io.MultiWriter(out, w.sum), signature+version+"\n"); err != nil {
		return err
	}
	if err := w.frame(frameOrigin, header); err != nil {
		return err
	}
	err = walk(kv.Visitor{
		Entry: func(entry kv.Entry) error {
			w.block = appendEntry(w.block, entry)
			return w.flushFrom(blockBytes)
		},
		Tally: func(tally kv.Tally) error {
			w.block = appendTally(w.block, tally)
			return w.flushFrom(blockBytes)
		},
	})
	if err != nil {
		return errors.Join(err, w.frame(frameFailure, []byte(err.Error())))
	}
	if err := w.flushFrom(1); err != nil {
		return err
	}
	return w.frame(frameEnd, nil)
}

type writer struct {
	out   io.Writer
	sum   hash.Hash
	block []byte // records that are not in a frame yet
}

// flushFrom writes the block once it holds that many bytes.
func (w *writer) flushFrom(size int) error {
	if len(w.block) < size {
		return nil
	}
	var packed bytes.Buffer
	deflater, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err != nil {
		return err
	}
	if _, err := deflater.Write(w.block); err != nil {
		return err
	}
	if err := deflater.Close(); err != nil {
		return err
	}
	w.block = w.block[:0]
	return w.frame(frameRecords, packed.Bytes())
}

func (w *writer) frame(kind byte, payload []byte) error {
	frame := append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...)
	w.sum.Write(frame)
	_, err := w.out.Write(w.sum.Sum(frame))
	return err
}
