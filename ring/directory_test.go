package ring

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/memberlist"
)

func nodeOf(peer Peer) *memberlist.Node {
	meta, _ := json.Marshal(peer) // a Peer always encodes
	return &memberlist.Node{Name: fmt.Sprint(peer.ID, ".", peer.Boot), Addr: net.IPv4(10, 0, 0, 2), Port: DefaultGossipPort, Meta: meta}
}

func TestTheLogFollowsANodeAcrossItsBoots(t *testing.T) {
	type event struct {
		boot  uint64
		alive bool
	}
	for name, c := range map[string]struct {
		events []event
		logged string
	}{
		"a kill that is noticed after the restart":  {[]event{{1, true}, {2, true}, {1, false}}, "true true"},
		"a kill that is noticed before the restart": {[]event{{1, true}, {1, false}, {2, true}}, "true false true"},
		"a stop before the kill is noticed":         {[]event{{1, true}, {2, true}, {2, false}, {1, false}}, "true true false"},
	} {
		var log strings.Builder
		d := newDirectory(Peer{ID: 1}, netip.AddrPort{}, slog.New(slog.NewTextHandler(&log, nil)))
		for _, e := range c.events {
			d.record(nodeOf(Peer{ID: 2, Boot: e.boot}), e.alive)
		}
		logged := strings.Join(regexp.MustCompile(`true|false`).FindAllString(log.String(), -1), " ")
		if _, alive := d.Peer(2); logged != c.logged || !strings.HasSuffix(logged, fmt.Sprint(alive)) {
			t.Errorf("%s: logged %q of a node with alive=%v; want %q", name, logged, alive, c.logged)
		}
	}
}

func TestAClientAddressOnEveryHostTakesTheAdvertisedOne(t *testing.T) {
	for bound, want := range map[string]string{"[::]:8080": "10.0.0.2:8080", "127.0.0.1:80": "127.0.0.1:80"} {
		if peer, err := decodePeer(nodeOf(Peer{ClientAddr: netip.MustParseAddrPort(bound)})); err != nil || peer.ClientAddr.String() != want {
			t.Errorf("%s became %s, %v", bound, peer.ClientAddr, err)
		}
	}
	if peer, _ := decodePeer(nodeOf(Peer{})); peer.ClientAddr.IsValid() {
		t.Errorf("a node that names none has %s", peer.ClientAddr)
	}
}
