package disk

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/tally"
)

func TestFlushesThatTakeTurnsStoreEverything(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const workers, batches, each = 3, 5, 300
	fs := vfs.NewMem()
	store := openAlone(t, fs, 1)
	if store.poller == nil {
		t.Fatal("the store takes no turns")
	}
	count := func() (n int, err error) {
		err = store.each(AllTallies(), nil, func(_, _ []byte) (bool, error) { n++; return true, nil })
		return n, err
	}
	var work errgroup.Group
	for worker := range workers {
		work.Go(func() (err error) {
			for batch := 0; batch < batches && err == nil; batch++ {
				err = store.Write(true, func(txn *Txn) (err error) {
					for i := 0; i < each && err == nil; i++ {
						err = txn.AddTally(tally.Tally{Key: fmt.Sprint(worker, batch, i), Bucket: 1, Origin: 1, Total: 1, Detail: make([]byte, 200)})
					}
					return err
				})
				if err == nil {
					err = store.db.Flush()
				}
				if err == nil {
					_, err = count()
				}
			}
			return err
		})
	}
	if err := work.Wait(); err != nil {
		t.Fatal(err)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	store = openAlone(t, fs, 1)
	if n, err := count(); err != nil || n != workers*batches*each {
		t.Fatalf("found %d tallies, want %d: %v", n, workers*batches*each, err)
	}
}
