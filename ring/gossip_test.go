package ring

import (
	"errors"
	"log/slog"
	"math"
	"net/netip"
	"strings"
	"testing"
)

func gossipAs(name string, keys ...[]byte) (*Gossip, error) {
	return StartGossip(GossipConfig{Self: Peer{ID: 1, Name: name}, Listen: "127.0.0.1:0", Keys: keys, Logger: slog.New(slog.DiscardHandler)})
}

func TestGossipMayBeClosedTwice(t *testing.T) {
	g, err := gossipAs("a", make([]byte, 32))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(g.Close(), g.Close()); err != nil {
		t.Error(err)
	}
}

func TestGossipRefusesWhatMemberlistWouldPanicOn(t *testing.T) {
	if _, err := gossipAs("a"); err == nil || !strings.Contains(err.Error(), "needs a key") {
		t.Errorf("with no key: %v", err)
	}
	for length := 512; ; length-- {
		g, err := gossipAs(strings.Repeat("n", length), make([]byte, 32))
		if err != nil && strings.Contains(err.Error(), "too long") {
			continue
		} else if err != nil || length < 200 {
			t.Fatalf("with a name of %d bytes: %v", length, err)
		}
		g.Publish(math.MaxUint64, math.MaxUint64)
		if err := errors.Join(g.list.UpdateNode(broadcastWait), g.Close()); err != nil {
			t.Error(err)
		}
		return
	}
}

func TestTheLongestNameAndZoneFitInGossip(t *testing.T) {
	label, addr := strings.Repeat("x", 100), netip.MustParseAddrPort("[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535")
	if !fitsInGossip(Peer{ID: math.MaxUint64, Boot: 1e9, Name: label, Zone: label, Expect: 999, Level: 99, ClientAddr: addr}) {
		t.Error("a node with 100 characters of each cannot start")
	}
}
