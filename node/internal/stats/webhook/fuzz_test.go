package webhook

import (
	"encoding/binary"
	"encoding/json"
	"testing"

	"github.com/slugring/slugring/node/internal/store/field"
)

func FuzzStoredClicksBecomeJSON(f *testing.F) {
	payload := binary.AppendUvarint(make([]byte, batchIDBytes), 1_900_000_000_000)
	for _, text := range []string{"brand.example:sale", "", "https://example.com/", "a=\"\\\xff\n"} {
		payload = field.AppendSized(payload, []byte(text))
	}
	f.Add((&batch{kind: packedClicks, events: 1, payload: payload}).encode())
	f.Fuzz(func(t *testing.T, record []byte) {
		b := decodeBatch(record)
		if body, err := b.body(); err == nil && b.kind == packedClicks && !json.Valid(body) {
			t.Errorf("%x is sent as %s", record, body)
		}
	})
}
