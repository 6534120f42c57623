package clicks

import (
	"context"
	"encoding/json"
)

// question is what one node asks of all. A first-release node knows only Quarters,
// and with none names its busiest links of the last minute.
type question struct {
	Quarters int64    `json:"quarters"`        // the leaders by clicks in that many quarters
	Links    []uint64 `json:"links,omitempty"` // or these links' visits in the last minute
	Clock    bool     `json:"clock,omitempty"` // or the time
}

func (q question) encode() []byte {
	encoded, _ := json.Marshal(q) // this type always encodes
	return encoded
}

// Answer is for kv.Config: it tells another node the time, or which links are busy on this one.
func (c *Counter) Answer(encoded []byte) []byte {
	var asked question
	if json.Unmarshal(encoded, &asked) != nil {
		return nil
	}
	if asked.Clock {
		answer, _ := json.Marshal(clockAnswer{c.clock()}) // a year past 9999 is no answer
		return answer
	}
	answer, _ := json.Marshal(c.trends.answer(c.Now(), asked)) // this type always encodes
	return answer
}

// ask adds up the nodes' counts.
func (c *Counter) ask(ctx context.Context, asked question) (board leaderboard, partial bool) {
	answers, missing := c.store.Ask(ctx, asked.encode())
	board = leaderboard{}
	for _, answer := range answers {
		var leaders []Ranked
		if json.Unmarshal(answer, &leaders) != nil {
			missing++
		}
		for _, leader := range leaders {
			board.add(leader)
		}
	}
	return board, missing > 0
}
