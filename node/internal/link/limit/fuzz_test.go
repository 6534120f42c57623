package limit

import (
	"bytes"
	"testing"
)

func FuzzCounter(f *testing.F) {
	f.Add((&counter{spent: 3, grants: []grant{{7, 1}, {8, 2}}}).encode(), encode(question{ID: 9, Visits: 5, Allowance: 4}))
	f.Fuzz(func(t *testing.T, stored, asked []byte) {
		c, err := decodeCounter(stored)
		if err != nil {
			return
		}
		if len(stored) > 0 && !bytes.Equal(c.encode(), stored) {
			t.Errorf("%x is written back as %x", stored, c.encode())
		}
		q, err := decode[question](asked)
		if err != nil {
			return
		}
		before := c.spent
		if c.grant([]question{q}); c.spent < before || c.spent > max(before, q.Allowance) {
			t.Errorf("%+v takes the counter from %d to %d", q, before, c.spent)
		}
	})
}
