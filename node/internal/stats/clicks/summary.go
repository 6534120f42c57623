package clicks

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/field"
)

const (
	// summaryLinks is more than the longest list of top links.
	summaryLinks = 128
	// Summaries share a key with those of their hour, so a short window reads few. The keys are reused every 32 hours.
	summaryKeys     = 32
	quartersPerHour = 4
)

// summaries are the links that were clicked most on this node in each quarter hour, stored
// as tallies so that they outlive it. Packs cannot name top links, since they hold no slugs.
// One goroutine uses it.
type summaries map[quarter]*summary

type summary struct {
	slot
	origin            uint64
	clicks, delivered uint64
}

func summaryKey(hour quarter) string {
	return string([]byte{summaryKeyPrefix, byte(hour % summaryKeys)})
}

// summaryBucket is one late, or a compaction could take the first quarter of the last day.
func summaryBucket(at quarter) uint64 { return uint64(at) + 1 }

func (s summaries) add(at quarter, clicked []Ranked) {
	for _, link := range clicked {
		if s[at] == nil {
			s[at] = &summary{slot: slot{links: map[uint64]contender{}, keep: slotLinks}, origin: newOrigin()}
		}
		s[at].add(link)
		s[at].clicks += link.Count
	}
}

// send delivers the summaries that have changed, and forgets those that are done with.
func (s summaries) send(ctx context.Context, store *kv.Store, now quarter) {
	var sent []*summary
	var tallies []kv.Tally
	for at, summary := range s {
		switch key := summaryKey(at / quartersPerHour); {
		case at != now && summary.delivered == summary.clicks, at+quartersPerDay < now:
			delete(s, at)
		case summary.delivered < summary.clicks && store.Reachable(key):
			sent = append(sent, summary)
			tallies = append(tallies, kv.Tally{Key: key, Bucket: summaryBucket(at), Origin: summary.origin, Total: summary.clicks, Detail: summary.encode()})
		}
	}
	failed, _ := addTallies(ctx, store, tallies)
	for _, i := range failed {
		sent[i] = nil
	}
	for _, summary := range sent {
		if summary != nil {
			summary.delivered = summary.clicks
		}
	}
}

func (s *summary) encode() []byte {
	board := leaderboard{}
	s.addTo(board)
	detail := []byte{format}
	for _, link := range board.first(summaryLinks) {
		detail = binary.AppendUvarint(field.AppendSized(binary.BigEndian.AppendUint64(detail, link.Link), link.Slug), link.Count)
	}
	return detail
}

// readSummaries adds up all nodes' summaries from one quarter up to, and not including,
// another, which is at most a day later. On an error it returns those that it could read.
func readSummaries(ctx context.Context, store *kv.Store, from, to quarter) (board leaderboard, err error) {
	first, last := from/quartersPerHour, (to-1)/quartersPerHour
	hours, faults := make([][]kv.Tally, last-first+1), make([]error, last-first+1)
	var reads sync.WaitGroup
	for i := range hours {
		reads.Go(func() { hours[i], faults[i] = store.Tallies(ctx, summaryKey(first+quarter(i))) })
	}
	reads.Wait()
	board, err = leaderboard{}, errors.Join(faults...)
	for _, tally := range slices.Concat(hours...) {
		if tally.Origin == 0 || tally.Bucket < summaryBucket(from) || tally.Bucket >= summaryBucket(to) {
			continue
		}
		in := readDetail(tally.Detail)
		for in.More() {
			if link := (Ranked{in.Uint64(), string(in.Sized()), in.Uvarint()}); !in.Damaged {
				board.add(link)
			}
		}
		err = errors.Join(err, in.err())
	}
	return board, err
}
