package limit

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/slugring/slugring/kv"
)

var seeds = flag.Int("seeds", 30, "how many seeds the fault simulation runs")

const simulatedNodes, simulatedReplicas = 5, 3

// network joins the counters of several nodes to one real store, whose own simulation shows that its
// registers are linearizable. A seed fixes the sequence of faults, but not which call meets which.
type network struct {
	*kv.Store
	background sync.WaitGroup // questions that outlive their askers

	mu     sync.Mutex // guards what follows
	random *rand.Rand
	faults float64 // the chance of each kind
	nodes  [simulatedNodes]*simulatedNode
}

type simulatedNode struct {
	*network
	counters  *Counters
	answer    func(context.Context, []byte) ([]byte, error)
	cut, dead atomic.Bool
}

func (n *network) happens() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.random.Float64() < n.faults
}

func (n *network) node(i int) *simulatedNode {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.nodes[i]
}

// start replaces a node by one that remembers nothing.
func (n *network) start(i int) {
	node := &simulatedNode{network: n}
	node.counters = Open(node)
	n.mu.Lock()
	defer n.mu.Unlock()
	if old := n.nodes[i]; old != nil {
		old.dead.Store(true)
	}
	n.nodes[i] = node
}

func (n *simulatedNode) away() bool { return n.cut.Load() || n.dead.Load() }

func (n *simulatedNode) Handle(_ string, answer func(context.Context, []byte) ([]byte, error)) {
	n.answer = answer
}

func (n *simulatedNode) Update(ctx context.Context, key string, change func(kv.Value) ([]byte, error)) (kv.Value, error) {
	if n.away() {
		return kv.Value{}, kv.ErrUnavailable
	}
	if n.happens() { // a round that a rival outbids
		_, _ = change(kv.Value{})
	}
	value, err := n.Store.Update(ctx, key, change)
	if n.away() || n.happens() {
		return kv.Value{}, kv.ErrUnavailable
	}
	return value, err
}

func (n *simulatedNode) AskReplica(ctx context.Context, _ string, question kv.Question) ([]byte, error) {
	for i := range simulatedReplicas {
		replica := n.node(i)
		if n.away() || replica.away() {
			continue
		}
		if n.happens() { // it arrives after its timeout
			n.background.Go(func() {
				time.Sleep(time.Millisecond)
				_, _ = replica.answer(ctx, question.Body)
			})
			continue
		}
		if answer, err := replica.answer(ctx, question.Body); err == nil && !replica.away() && !n.happens() {
			return answer, nil
		}
	}
	return nil, kv.ErrUnavailable
}

func openStore(t *testing.T) *kv.Store {
	t.Helper()
	store, err := kv.Open(kv.Config{Dir: "data", FS: vfs.NewMem(), Partitions: 4, Level: kv.MaxLevel, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// race has 40 visitors spend a link's visits until it is used up, and returns how many were granted and how many failed.
func (n *network) race(link, allowance uint64) (granted, unknown uint64) {
	var grants, failures atomic.Uint64
	var visitors sync.WaitGroup
	for visitor := range 40 {
		visitors.Go(func() {
			for tries := visitor; ; tries++ {
				at := tries % simulatedNodes
				switch ok, err := n.node(at).counters.Spend(link, allowance); {
				case err != nil:
					failures.Add(1)
				case !ok:
					return
				default:
					grants.Add(1)
				}
				if tries%8 == 0 && n.happens() {
					n.node(at).cut.Store(true)
				} else if n.node(at).cut.Load() || tries%8 == 1 && n.happens() {
					n.start(at)
				}
			}
		})
	}
	visitors.Wait()
	n.background.Wait()
	return grants.Load(), failures.Load()
}

func TestFaultSimulation(t *testing.T) {
	store := openStore(t)
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			n := &network{Store: store, random: rand.New(rand.NewPCG(seed, 0)), faults: float64(seed%5) / 16}
			for i := range simulatedNodes {
				n.start(i)
			}
			link, total, failed := rand.Uint64(), uint64(0), uint64(0)
			for _, allowance := range []uint64{1, 300, 200, 500} { // as edits change it
				granted, unknown := n.race(link, allowance)
				if total, failed = total+granted, failed+unknown; granted > 0 && total > allowance {
					t.Fatalf("%d visits were granted under a limit of %d", total, allowance)
				}
			}
			// Only a question that fails, or one that comes after its grant is forgotten, wastes visits.
			if n.faults == 0 && (total != 500 || failed != 0) || total == 0 {
				t.Errorf("%d visits of 500 were granted, and %d failed", total, failed)
			}
		})
	}
}

func TestAReplicaThatTakesOverFindsTheGrant(t *testing.T) {
	store := openStore(t)
	first, second := Open(store), Open(store)
	asked := question{ID: 7, Link: 1, Allowance: 5, Visits: 3}
	for _, replica := range []*Counters{first, second} {
		if answers, err := replica.commit(1, []question{asked, asked}); err != nil || answers[1] != (answer{Granted: 3, Spent: 3}) {
			t.Errorf("got %+v, %v; want 3 granted of 3 spent", answers, err)
		}
	}
	asked.ID++
	if answers, err := second.commit(1, []question{asked}); err != nil || answers[0] != (answer{Granted: 2, Spent: 5}) {
		t.Errorf("got %+v, %v; want the last 2", answers, err)
	}
}
