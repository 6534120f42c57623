package quorum

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// maxReduceCalls bounds the calls that one reduction has in flight to each node.
const maxReduceCalls = 4

var errRestarted = errors.New("the node has restarted")

// Reduce has each partition reduced by one of its witnesses, or here from a quorum's copies if it has none.
func (c *Caller) Reduce(ctx context.Context, question []byte, merge func(result []byte) error) error {
	r := &reduction{caller: c, question: question, failed: map[ring.ID]bool{}, merge: merge}
	return c.overWitnesses(ctx, r.run, func(ctx context.Context, partition int) error {
		reducer, err := c.disk.NewReducer(question)
		if err != nil {
			return err
		}
		err = c.walkPartition(ctx, partition, disk.AllRegisters(), nil, func(item disk.Item) error {
			if value := item.Register.Committed; value.Live() {
				reducer.Add([]byte(item.Key), value.Data)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return r.deliver(reducer.Result())
	})
}

// Count adds up the values that the schema counts.
func (c *Caller) Count(ctx context.Context) (uint64, error) {
	var total atomic.Uint64
	err := c.overWitnesses(ctx, func(_ context.Context, _ *disk.View, shares []*share) ([]*share, error) {
		for _, s := range shares {
			total.Add(s.count)
		}
		return nil, nil
	}, func(ctx context.Context, partition int) error {
		return c.walkPartition(ctx, partition, disk.AllRegisters(), nil, func(item disk.Item) error {
			if c.disk.Counts(item.Key, item.Register.Committed) {
				total.Add(1)
			}
			return nil
		})
	})
	return total.Load(), err
}

// overWitnesses gives use the partitions that have witnesses, again for those that it returns as undone, and then walk each of the others.
func (c *Caller) overWitnesses(
	ctx context.Context, use func(context.Context, *disk.View, []*share) (undone []*share, _ error), walk func(ctx context.Context, partition int) error,
) error {
	view := c.disk.View()
	if view.Empty() {
		return ErrUnavailable
	}
	undone := make([]*share, view.Charter.Partitions)
	for partition := range undone {
		undone[partition] = &share{partition: uint32(partition)}
	}
	var doubted []*share
	err := c.retry(ctx, retryLimit{total: 3 * BulkTimeout, failures: 3}, func(view *disk.View, timeout time.Duration) (err error) {
		if err := c.confirm(ctx, view, undone, timeout); err != nil {
			return err
		}
		for _, s := range undone {
			if !s.witnessed() {
				doubted = append(doubted, s)
			}
		}
		undone, err = use(ctx, view, slices.DeleteFunc(undone, func(s *share) bool { return !s.witnessed() }))
		return err
	})
	if err != nil {
		return err
	}
	walks, ctx := errgroup.WithContext(ctx)
	walks.SetLimit(parallelReads)
	for _, s := range doubted {
		walks.Go(func() error { return walk(ctx, int(s.partition)) })
	}
	return walks.Wait()
}

// reduction hands partitions to their witnesses as those become free, so a slow or distant node gets fewer.
type reduction struct {
	caller   *Caller
	question []byte

	merging  sync.Mutex // guards merge and mergeErr
	merge    func([]byte) error
	mergeErr error

	mu      sync.Mutex // guards the fields below
	waiting []*share   // by partition
	failed  map[ring.ID]bool
	cause   error
}

func (r *reduction) run(ctx context.Context, view *disk.View, shares []*share) (undone []*share, _ error) {
	r.waiting = shares
	var workers sync.WaitGroup
	for _, member := range view.Roster.Everyone() {
		// A node serves as many at once as it has search slots, and is taken to be like this one.
		for range min(maxReduceCalls, max(1, runtime.GOMAXPROCS(0)/2)) {
			workers.Go(func() { r.work(ctx, view, member.ID) })
		}
	}
	workers.Wait()
	switch {
	case r.mergeErr != nil:
		return nil, final{r.mergeErr}
	case len(r.waiting) > 0:
		return r.waiting, r.cause
	}
	return nil, nil
}

// work ends at the node's first failure.
func (r *reduction) work(ctx context.Context, view *disk.View, node ring.ID) {
	for {
		batch, boot := r.take(node)
		if len(batch) == 0 {
			return
		}
		request := &wire.Request{Call: &wire.Request_Reduce{Reduce: &wire.Reduce{Partitions: partitionsOf(batch), Question: r.question}}}
		var records uint64
		for _, s := range batch {
			records += s.records
		}
		reply, err := r.caller.Call(ctx, view, node, request, phaseTimeout+time.Duration(records/recordsPerCall)*stragglerGrace)
		if err == nil && reply.Boot != boot {
			err = errRestarted
		}
		if err != nil {
			r.giveBack(node, batch, err)
			return
		}
		if r.deliver(reply.Answer) != nil {
			return
		}
	}
}

// take returns the next partitions for one call to a node. One that has failed gets only what no other can take.
func (r *reduction) take(node ring.ID) (batch []*share, boot uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var records uint64
	r.waiting = slices.DeleteFunc(r.waiting, func(s *share) bool {
		if records >= recordsPerCall {
			return false
		}
		i := slices.IndexFunc(s.witnesses, func(w witness) bool { return w.id == node })
		if i < 0 || r.failed[node] && slices.ContainsFunc(s.witnesses, func(w witness) bool { return !r.failed[w.id] }) {
			return false
		}
		if len(batch) == 0 {
			boot = s.witnesses[i].boot
		} else if boot != s.witnesses[i].boot {
			return false
		}
		batch, records = append(batch, s), records+s.records
		return true
	})
	return batch, boot
}

func (r *reduction) giveBack(node ring.ID, batch []*share, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, batch...)
	slices.SortFunc(r.waiting, func(a, b *share) int { return int(a.partition) - int(b.partition) })
	r.failed[node], r.cause = r.failed[node] || !errors.Is(cause, ErrRosterMoved), cause
}

func (r *reduction) deliver(result []byte) error {
	r.merging.Lock()
	defer r.merging.Unlock()
	if r.mergeErr == nil {
		r.mergeErr = r.merge(result)
	}
	return r.mergeErr
}
