package ring

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/dgryski/go-rendezvous"
)

// The values in this file say where stored data lives, and were taken from the first release. If a
// new version of a library or a change here alters one, a cluster looks for its links on the wrong nodes.

func TestRendezvousPicksWhatItAlwaysHas(t *testing.T) {
	hash := rendezvous.New([]string{"a", "b", "c", "d", "e"}, xxhash.Sum64String)
	var winners strings.Builder
	for partition := range 64 {
		winners.WriteString(hash.Lookup(strconv.Itoa(partition)))
	}
	if got, want := winners.String(), "beeceeadbdbedbdedceadbedaeecbedeeaacceecceaabccdedeebdbadebeabad"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestKeysHashToThePartitionsThatTheyAlwaysHave(t *testing.T) {
	table := &Table{Partitions: make([]Replicas, 4096)}
	var partitions []int
	for _, key := range []string{"", "admin", "hello", "aZ3kP9x", "größe", strings.Repeat("long", 100)} {
		partitions = append(partitions, table.Partition(key))
	}
	if got, want := fmt.Sprint(partitions), "[2457 560 3491 1521 677 3392]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPartitionsLiveWhereTheyAlwaysHave(t *testing.T) {
	for _, c := range []struct {
		nodes, zones, copies int
		sum                  string // of every partition's replicas, in order
	}{
		{3, 0, 3, "0b768494192c6148"},
		{5, 0, 3, "0f1aab6d01b2cc9f"},
		{6, 3, 3, "5794269c5e5cfc6f"},
		{7, 2, 5, "b95f684696bbac1e"},
	} {
		var roster Roster
		for i := range c.nodes {
			member := Member{ID: ID(i + 1), Name: fmt.Sprint("node", i+1)}
			if c.zones > 0 {
				member.Zone = fmt.Sprint("zone", i%c.zones)
			}
			roster.Members = append(roster.Members, member)
		}
		sum := sha256.New()
		for _, replicas := range NewTable(roster, 4096, c.copies).Partitions {
			for _, id := range replicas.New {
				sum.Write([]byte{byte(id)})
			}
		}
		if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != c.sum {
			t.Errorf("%d nodes in %d zones: got %s, want %s", c.nodes, c.zones, got, c.sum)
		}
	}
}
