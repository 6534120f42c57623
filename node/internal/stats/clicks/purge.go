package clicks

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
)

const (
	forgetQuestion = "clicks/forget"
	forgetTimeout  = 3 * time.Second
	// packsLast is twice the time after which a pack is usually unpacked.
	packsLast = time.Hour
)

type linkSet map[uint64]bool

// decodeLinks reads IDs of 8 big-endian bytes each.
func decodeLinks(ids []byte) linkSet {
	links := linkSet{}
	for ; len(ids) >= 8; ids = ids[8:] {
		links[binary.BigEndian.Uint64(ids)] = true
	}
	return links
}

// forgetting asks flushLoop to forget some links.
type forgetting struct {
	links linkSet
	done  chan struct{}
}

// Erase implements purge.Step.
func (c *Counter) Erase(ctx context.Context, purged []link.Link) error {
	var ids, recent []uint64
	for i := range purged {
		ids = append(ids, purged[i].ID)
		if ended := purged[i].EndedAt(); ended.IsZero() || c.Now().Sub(ended) < packsLast {
			recent = append(recent, purged[i].ID)
		}
	}
	return c.erase(ctx, ids, recent)
}

// erase leaves a mark for each link, which discards the visits that come later. The recent links may be in packs.
func (c *Counter) erase(ctx context.Context, ids, recent []uint64) error {
	packed := map[group]bool{}
	var keys []string
	var question []byte
	for _, id := range ids {
		keys, question = append(keys, linkKey(id)), binary.BigEndian.AppendUint64(question, id)
	}
	for _, id := range recent {
		packed[groupOf(id)] = true
	}
	if err := c.store.PurgeTallies(ctx, keys); err != nil {
		return err
	}
	// The packs of a node that misses this are unpacked in their time, onto the marks.
	c.store.AskAll(ctx, kv.Question{Kind: forgetQuestion, Body: question, Timeout: forgetTimeout})
	err := purge.Each(ctx, slices.Collect(maps.Keys(packed)), func(ctx context.Context, g group) error {
		return c.unpack(ctx, g, c.Now().Add(packsLast)) // the running quarter's too
	})
	return errors.Join(err, c.eraseFromSummaries(ctx, question))
}

func (c *Counter) answerForget(ctx context.Context, question []byte) ([]byte, error) {
	asked := forgetting{decodeLinks(question), make(chan struct{})}
	ctx, cancel := context.WithTimeout(ctx, forgetTimeout)
	defer cancel()
	select {
	case c.forgetting <- asked:
	case <-ctx.Done():
	}
	select {
	case <-asked.done:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// forget takes links out of this node's memory. Their packs are sent a last time, and
// closed: a pack is sent whole, so a visit to any link in it would bring them back.
func (c *Counter) forget(ctx context.Context, links linkSet) {
	c.drain()
	if links[Misses] {
		c.misses.restart(ctx, c.store, quarterOf(c.Now()))
	}
	c.trends.forget(links)
	for _, summary := range c.summaries {
		summary.forget(links)
	}
	if c.outbox.closePacksOf(links) {
		c.late.Add(c.outbox.send(ctx, c.store))
	}
}

func (t *trends) forget(links linkSet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, slot := range slices.Concat(t.visits.slots, t.clicks.slots) {
		slot.forget(links)
	}
}

func (s *slot) forget(links linkSet) {
	maps.DeleteFunc(s.links, func(id uint64, _ contender) bool { return links[id] })
}

// closePacksOf reports whether one of the packs that it closed has yet to be sent.
func (o *outbox) closePacksOf(links linkSet) (unsent bool) {
	groups := map[group]bool{}
	for id := range links {
		groups[groupOf(id)] = true
	}
	for name, pack := range o.open {
		holds := false
		if groups[name.group] {
			_ = eachEntry(pack.detail, func(id uint64, _ []byte) { holds = holds || links[id] }) // this process wrote it
		}
		if !holds {
			continue
		}
		delete(o.open, name)
		if _, waits := o.unsent[pack]; waits {
			unsent = true
		} else {
			o.size -= packOverhead + len(pack.detail)
		}
	}
	return unsent
}
