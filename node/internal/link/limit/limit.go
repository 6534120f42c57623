// Package limit counts the visits of links that have a limit. Each such link has a counter in a register of
// its own, and a visit is granted only once it is committed there. It imports kv, store, link and purge.
package limit

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/store"
)

const (
	questionKind = "visits"
	// replicaTimeout is how long a replica has to answer before the next is asked.
	replicaTimeout = 1500 * time.Millisecond

	// A counter only rises, so a link that is used up is refused from memory. The entry expires because a restore can rewind a counter.
	rememberFor   = 10 * time.Second
	maxRemembered = 10_000
)

// Store is the part of kv.Store that counters use.
type Store interface {
	Read(ctx context.Context, key string) (kv.Value, error)
	Update(ctx context.Context, key string, change func(kv.Value) ([]byte, error)) (kv.Value, error)
	Drop(ctx context.Context, key string, confirm func(kv.Value) error) error
	Reachable(key string) bool
	AskReplica(ctx context.Context, key string, question kv.Question) ([]byte, error)
	Handle(kind string, answer func(ctx context.Context, body []byte) ([]byte, error))
}

// Counters is a node's access to the counters. Visits that wait together on a node share one
// question to the counter's primary, and questions that wait together there share one round.
type Counters struct {
	store     Store
	visits    *batcher[quota, bool, outcome] // a request says whether it spends a visit
	questions *batcher[uint64, question, answer]
	usedUp    spentVisits
}

// spentVisits is a cache by link ID. As an interface it spares each importer an instantiation of otter.
type spentVisits interface {
	GetIfPresent(link uint64) (spent uint64, ok bool)
	Set(link, spent uint64) (uint64, bool)
}

// quota is a link's ID, and how many visits its counter may grant in all.
type quota struct{ link, allowance uint64 }

type outcome struct {
	granted bool
	spent   uint64
}

// Open returns the counters, and begins to answer other nodes' questions about them.
func Open(cluster Store) *Counters {
	c := &Counters{store: cluster, usedUp: otter.Must(&otter.Options[uint64, uint64]{
		MaximumSize: maxRemembered, ExpiryCalculator: otter.ExpiryWriting[uint64, uint64](rememberFor),
	})}
	c.visits, c.questions = newBatcher(c.ask), newBatcher(c.commit)
	cluster.Handle(questionKind, c.answer)
	return c
}

func keyOf(link uint64) string {
	return store.VisitCounters.Key(string(binary.BigEndian.AppendUint64(nil, link)))
}

// Spend takes one of a link's visits, unless allowance have been taken. After an error the visit may have been spent.
func (c *Counters) Spend(link, allowance uint64) (granted bool, err error) {
	if c.knownUsedUp(link, allowance) {
		return false, nil
	}
	result, err := c.visits.do(quota{link, allowance}, true)
	return result.granted, err
}

// Left returns how many of allowance visits a link has left.
func (c *Counters) Left(link, allowance uint64) (uint64, error) {
	if c.knownUsedUp(link, allowance) {
		return 0, nil
	}
	result, err := c.visits.do(quota{link, allowance}, false)
	return allowance - min(allowance, result.spent), err
}

func (c *Counters) knownUsedUp(link, allowance uint64) bool {
	spent, _ := c.usedUp.GetIfPresent(link)
	return spent >= allowance
}

// ask puts one question for the visits that have waited. The first to come are the first granted.
func (c *Counters) ask(of quota, spends []bool) ([]outcome, error) {
	key, q := keyOf(of.link), question{ID: rand.Uint64(), Link: of.link, Allowance: of.allowance}
	for _, spend := range spends {
		if spend {
			q.Visits++
		}
	}
	if !c.store.Reachable(key) {
		return nil, kv.ErrUnavailable
	}
	body, err := c.store.AskReplica(context.Background(), key, kv.Question{Kind: questionKind, Body: encode(q), Timeout: replicaTimeout})
	if err != nil {
		return nil, err
	}
	a, err := decode[answer](body)
	if err != nil {
		return nil, err
	}
	if a.Spent >= of.allowance {
		c.usedUp.Set(of.link, a.Spent)
	}
	outcomes := make([]outcome, len(spends))
	for i, spend := range spends {
		if outcomes[i] = (outcome{spend && a.Granted > 0, a.Spent}); outcomes[i].granted {
			a.Granted--
		}
	}
	return outcomes, nil
}

func (c *Counters) answer(_ context.Context, body []byte) ([]byte, error) {
	q, err := decode[question](body)
	if err != nil {
		return nil, err
	}
	a, err := c.questions.do(q.Link, q)
	return encode(a), err
}

var errUnchanged = errors.New("the counter stays as it is")

// commit answers the questions that have waited, in one round. Any replica may run it, also at the same time as another.
func (c *Counters) commit(link uint64, questions []question) (answers []answer, err error) {
	ctx, key := context.Background(), keyOf(link)
	var value kv.Value
	if slices.ContainsFunc(questions, func(q question) bool { return q.Visits > 0 }) {
		value, err = c.store.Update(ctx, key, func(current kv.Value) ([]byte, error) {
			counted, err := decodeCounter(current.Data)
			if err == nil && !counted.grant(questions) {
				err = errUnchanged
			}
			return counted.encode(), err
		})
	} else {
		value, err = c.store.Read(ctx, key)
	}
	if err != nil && !errors.Is(err, errUnchanged) {
		return nil, err
	}
	// The answers come from what was committed, since a change may have run on values that were not.
	committed, err := decodeCounter(value.Data)
	for _, q := range questions {
		answers = append(answers, answer{Granted: committed.grantedTo(q.ID), Spent: committed.spent})
	}
	return answers, err
}

// Erase implements purge.Step.
func (c *Counters) Erase(ctx context.Context, purged []link.Link) error {
	return purge.Each(ctx, purged, func(ctx context.Context, l link.Link) error {
		// An edit may have lifted the limit.
		if neverEdited := l.Edit.Revision == 0; l.MaxVisits == 0 && neverEdited {
			return nil
		}
		if value, err := c.store.Read(ctx, keyOf(l.ID)); err != nil || value.Version == 0 {
			return err
		}
		return c.store.Drop(ctx, keyOf(l.ID), nil)
	})
}
