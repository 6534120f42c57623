package clicks

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Ranking is the most clicked links since some moment.
type Ranking struct {
	Since time.Time
	Links []Ranked
	// Partial means that a node did not answer, so a link that was busy only there is missing.
	Partial bool
}

// Top ranks about limit links, and some to spare, by their clicks in the last
// span of up to a day. The span is stretched to begin on a quarter hour. The
// nodes' summaries only name the links: the counts are those of their histories.
func (c *Counter) Top(ctx context.Context, span time.Duration, limit int) (Ranking, error) {
	now := c.now()
	from, to := quarterOf(now.Add(-span)), quarterOf(now)+1
	board, partial := c.ask(ctx, question{Quarters: int64(to - from)})
	links := board.first(2*limit + 10)
	ids := make([]uint64, len(links))
	for i, link := range links {
		ids[i] = link.Link
	}
	counts, err := measure(ctx, c.store, ids, func(past *History) uint64 { return past.between(from, to).clicks })
	if err != nil {
		return Ranking{}, err
	}
	for i := range links {
		links[i].Count = counts[i]
	}
	links = slices.DeleteFunc(links, func(link Ranked) bool { return link.Count == 0 })
	slices.SortFunc(links, byCount)
	return Ranking{from.start(), links, partial}, nil
}

// Surging returns the links that had at least that many visits in the last
// minute across the cluster, bots included. It asks the other nodes only if this
// one has seen its even share of such a link's visits, as at least one must have.
func (c *Counter) Surging(ctx context.Context, visits uint64) []Ranked {
	own := c.trends.leaders(c.now(), question{})
	if len(own) == 0 || own[0].Count*uint64(c.store.Metrics().Members) < visits {
		return nil
	}
	board, _ := c.ask(ctx, question{})
	return slices.DeleteFunc(board.first(slotLinks), func(link Ranked) bool { return link.Count < visits })
}

// Answer is for kv.Config: it tells another node which links are busy on this one.
func (c *Counter) Answer(encoded []byte) []byte {
	var asked question
	if json.Unmarshal(encoded, &asked) != nil {
		return nil
	}
	answer, _ := json.Marshal(c.trends.leaders(c.now(), asked)) // these types always encode
	return answer
}

func (c *Counter) ask(ctx context.Context, asked question) (board leaderboard, partial bool) {
	encoded, _ := json.Marshal(asked)
	answers, missing := c.store.Ask(ctx, encoded)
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
