package clicks

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/purge"
)

// rewriteQuestion is a byte for the hour of a summary key, and then the IDs of the links to take out.
const rewriteQuestion = "clicks/rewrite"

// eraseFromSummaries has each summary that names one of the links stored again without them. Tallies have no
// compare-and-set, so of two rewrites at once one would be lost: the key's primary makes them one after another.
func (c *Counter) eraseFromSummaries(ctx context.Context, ids []byte) error {
	links, hours := decodeLinks(ids), make([]byte, summaryKeys)
	for hour := range hours {
		hours[hour] = byte(hour)
	}
	return purge.Each(ctx, hours, func(ctx context.Context, hour byte) error {
		key := summaryKey(quarter(hour))
		if changed, err := c.summariesWithout(ctx, key, links); err != nil || len(changed) == 0 {
			return err
		}
		_, err := c.store.AskReplica(ctx, key, kv.Question{Kind: rewriteQuestion, Body: append([]byte{hour}, ids...), Timeout: forgetTimeout})
		return err
	})
}

func (c *Counter) answerRewrite(ctx context.Context, question []byte) ([]byte, error) {
	if len(question) == 0 {
		return nil, errors.New("the question names no summary")
	}
	rewriting := &c.rewriting[question[0]%summaryKeys]
	rewriting.Lock()
	defer rewriting.Unlock()
	changed, err := c.summariesWithout(ctx, summaryKey(quarter(question[0])), decodeLinks(question[1:]))
	if err != nil {
		return nil, err
	}
	if failed, _ := addTallies(ctx, c.store, changed); len(failed) > 0 {
		return nil, kv.ErrUnavailable
	}
	return nil, nil
}

// summariesWithout returns what must replace each of a key's summaries that names one of the links.
func (c *Counter) summariesWithout(ctx context.Context, key string, links linkSet) (changed []kv.Tally, _ error) {
	stored, err := c.store.Tallies(ctx, key)
	for _, tally := range stored {
		if rest, found := summaryWithout(tally.Detail, links); found {
			// The total only decides which copy wins.
			tally.Total, tally.Detail = tally.Total+1, rest
			changed = append(changed, tally)
		}
	}
	return changed, err
}

func summaryWithout(detail []byte, links linkSet) (rest []byte, found bool) {
	in := readDetail(detail)
	rest = append(rest, detail[:len(detail)-len(in.Rest)]...)
	for in.More() {
		entry := in.Rest
		if id, _, _ := in.Uint64(), in.Sized(), in.Uvarint(); links[id] {
			found = true
		} else {
			rest = append(rest, entry[:len(entry)-len(in.Rest)]...)
		}
	}
	return rest, found && !in.Damaged
}
