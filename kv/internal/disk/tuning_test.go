package disk

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/register"
)

func TestAFlushKeepsTheRegistersInTablesOfTheirOwn(t *testing.T) {
	store := openAlone(t, vfs.NewMem(), 8)
	err := store.Write(false, func(txn *Txn) error {
		for _, space := range []byte{scheduleSpace, indexSpace, localSpace, registerSpace, tallySpace} {
			txn.set([]byte{space, 1}, nil)
		}
		return nil
	})
	if err != nil || store.flush(t.Context()) != nil {
		t.Fatal("cannot write a table", err)
	}
	levels, err := store.db.SSTables()
	if err != nil {
		t.Fatal(err)
	}
	var spans string
	for _, table := range levels[0] {
		spans += string([]byte{table.Smallest.UserKey[0], table.Largest.UserKey[0], ' '})
	}
	if len(levels[0]) != 3 {
		t.Errorf("the tables span %q; want one each for the index, the registers and the tallies", spans)
	}
}

func TestANewStoreLooksUpNoKeyThatItLacks(t *testing.T) {
	store := openAlone(t, vfs.NewMem(), 8)
	partition := store.View().Table.Partition("key")
	if !store.filter.lacks(partition, "key") {
		t.Error("the filter lets a key of an empty partition pass")
	}
	err := store.Write(false, func(txn *Txn) error {
		return txn.Change("key", func(state register.State) register.State { return state.Commit(register.Value{}.Next(1, nil)) })
	})
	if err != nil || store.filter.lacks(partition, "key") {
		t.Errorf("the filter hides a key that was just written: %v", err)
	}
}
