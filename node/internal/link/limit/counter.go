package limit

import (
	"encoding/binary"
	"errors"
	"slices"
)

// question asks for some of a link's visits. With none it only reads the counter.
type question struct{ ID, Link, Allowance, Visits uint64 }

type answer struct{ Granted, Spent uint64 }

// counter is the value of a link's register. It remembers its latest grants, so that a replica which takes
// over a question finds what the one before it committed. To forget a grant wastes visits, and never adds any.
type counter struct {
	spent  uint64
	grants []grant // oldest first
}

type grant struct{ Question, Visits uint64 }

const (
	counterFormat = 1
	// keptGrants are remembered from before the latest round.
	keptGrants = 32
)

var errUnreadable = errors.New("a visit counter, or a message about one, cannot be read")

// grant gives each question, in order, as many visits as its allowance has left. It reports whether it gave any.
func (c *counter) grant(questions []question) bool {
	before := c.spent
	var latest []grant
	for _, q := range questions {
		if slices.ContainsFunc(latest, func(g grant) bool { return g.Question == q.ID }) {
			continue
		}
		visits := c.grantedTo(q.ID)
		if visits == 0 {
			visits = min(q.Visits, q.Allowance-min(q.Allowance, c.spent))
			c.spent += visits
		}
		if visits > 0 {
			latest = append(latest, grant{q.ID, visits})
		}
	}
	c.grants = append(c.grants[max(0, len(c.grants)-keptGrants):], latest...)
	return c.spent > before
}

func (c *counter) grantedTo(question uint64) uint64 {
	if at := slices.IndexFunc(c.grants, func(g grant) bool { return g.Question == question }); at >= 0 {
		return c.grants[at].Visits
	}
	return 0
}

func (c *counter) encode() []byte {
	data := binary.BigEndian.AppendUint64([]byte{counterFormat}, c.spent)
	for _, g := range c.grants {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, g.Question), g.Visits)
	}
	return data
}

// decodeCounter reads no bytes as a counter at 0.
func decodeCounter(data []byte) (c counter, err error) {
	const headBytes, grantBytes = 9, 16
	if len(data) == 0 {
		return c, nil
	}
	if data[0] != counterFormat || len(data)%grantBytes != headBytes {
		return c, errUnreadable
	}
	c.spent = binary.BigEndian.Uint64(data[1:])
	for g := range slices.Chunk(data[headBytes:], grantBytes) {
		c.grants = append(c.grants, grant{binary.BigEndian.Uint64(g), binary.BigEndian.Uint64(g[8:])})
	}
	return c, nil
}

func encode[Message question | answer](message Message) []byte {
	data, _ := binary.Append(nil, binary.BigEndian, message) // it fails only for a type with no fixed size
	return data
}

// decode ignores any bytes that a later release adds at the end.
func decode[Message question | answer](data []byte) (message Message, err error) {
	if _, err := binary.Decode(data, binary.BigEndian, &message); err != nil {
		return message, errUnreadable
	}
	return message, nil
}
