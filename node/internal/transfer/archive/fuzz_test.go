package archive

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"testing"
)

// FuzzFile checks that no bytes but a writer's pass for a backup.
func FuzzFile(f *testing.F) {
	var whole bytes.Buffer
	if err := Write(&whole, sampleOrigin(), sample().walk); err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{whole.Bytes(), whole.Bytes()[:whole.Len()-1], []byte(signature + "2\n"), []byte(signature + version + "\nR\xff\xff\xff\xff")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, _, err := read(file); (err == nil) != bytes.Equal(file, whole.Bytes()) {
			t.Fatalf("reading %d bytes gave %v", len(file), err)
		}
	})
}

// FuzzFrame gives a frame of any kind and payload the right checksum.
func FuzzFrame(f *testing.F) {
	f.Add(byte(frameOrigin), []byte(`{"cluster": "4f1c", "began": "2030-01-02T03:04:05Z", "partial": {"lost": 1}}`))
	f.Add(byte(frameRecords), []byte{1, 3, 0, 0xfc, 0xff, recordEntry, 1, 'k'}) // one deflate block, stored as it is
	f.Add(byte(frameFailure), []byte("no majority"))
	f.Add(byte(frameEnd), []byte{})
	f.Fuzz(func(t *testing.T, kind byte, payload []byte) {
		file := bytes.NewBufferString(signature + version + "\n")
		w := writer{out: file, sum: sha256.New()}
		w.sum.Write(file.Bytes())
		if err := errors.Join(w.frame(kind, payload), w.frame(frameEnd, nil)); err != nil {
			t.Fatal(err)
		}
		got, _, err := read(file.Bytes())
		if err != nil {
			return
		}
		if again, _, err := read(got.file(t)); kind != frameOrigin && kind != frameRecords || err != nil || !got.equal(again) {
			t.Fatalf("a frame %q gave %v, and written again %v, %v", kind, got, again, err)
		}
	})
}
