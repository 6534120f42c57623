package kv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// emptyNodes starts the nodes a, b and c, which expect each other.
func emptyNodes(t *testing.T, configure func(*Config), run func(*script)) {
	inWorld(t, 1, func(w *world) {
		w.configure = configure
		for _, name := range "abc" {
			w.add(string(name))
		}
		run(&script{world: w, ctx: context.Background()})
	})
}

func TestFoundingWaitsForTheLastNodesTime(t *testing.T) {
	emptyNodes(t, func(c *Config) { c.BootstrapWait = 5 * time.Second }, func(s *script) {
		time.Sleep(4 * time.Second)
		s.wantWaiting(s.node("a"), "--bootstrap-wait")
		s.powerCut("c")
		time.Sleep(4900 * time.Millisecond)
		s.wantRoster(0)
		time.Sleep(time.Second)
		s.wantRoster(1)
	})
}

func TestOneJoinOnlyNodeForbidsAFoundingAndStillJoins(t *testing.T) {
	emptyNodes(t, func(c *Config) { c.JoinOnly = c.Name == "c" }, func(s *script) {
		time.Sleep(time.Minute)
		s.wantRoster(0)
		s.wantWaiting(s.node("c"), "--join-only")
		if reply := s.node("c").agent.Vote(&wire.Vote{Proposer: 1, Cluster: 2}); reply.Code == wire.Reply_OK {
			s.t.Error("it votes")
		}
		s.powerOff(s.machine("c"))
		s.add("d")
		s.awaitMembers("abd")
		s.powerOn(s.machine("c"))
		s.awaitMembers("abcd")
	})
}

func TestMembersClientAddrsAreKnownBeforeGossipNamesTheirCluster(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		addr := netip.MustParseAddrPort("192.0.2.1:8080")
		w.configure = func(c *Config) { c.ClientAddr = addr }
		s := &script{world: w, ctx: context.Background()}
		for _, name := range "abc" {
			s.add(string(name))
		}
		s.awaitMembers("abc")
		w.locked(func() { w.manual = true })
		s.add("stranger")
		s.node("b").Publish(0, 0)
		want := map[string]netip.AddrPort{"a": addr, "b": addr, "c": addr}
		if got := s.node("a").ClientAddrs(); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestJoinOnlyRefusesAnEmptyDirectoryWithNothingToJoin(t *testing.T) {
	config := Config{Dir: t.TempDir(), Partitions: 1, JoinOnly: true, BootstrapExpect: 1}
	for _, config.Secrets = range [][]string{{"secret"}, nil} {
		if _, err := Open(config); err == nil || !strings.Contains(err.Error(), "--join-only forbids") {
			t.Errorf("with the secrets %q: %v", config.Secrets, err)
		}
	}
	mustOpen(t, Config{Dir: config.Dir, Partitions: 1}).Close()
	if !joined(mustOpen(t, config)) {
		t.Error("a member does not start")
	}
}

func TestFoundersMustNotContradictEachOther(t *testing.T) {
	flags := map[string]map[string]string{"a": {"--token": "one"}, "c": {"--token": "two"}}
	emptyNodes(t, func(c *Config) { c.FounderFlags = flags[c.Name] }, func(s *script) {
		time.Sleep(time.Minute)
		for _, name := range []string{"a", "b", "c"} {
			s.wantWaiting(s.node(name), "the same --token")
		}
		flags["c"] = flags["a"]
		s.powerCut("c")
		s.awaitMembers("abc")
	})
}

// The tests below use real gossip.

// pair founds a cluster of two. Each node's Config keeps its gossip address, so that it can start there again.
func pair(t *testing.T, prefix, secret string, log *logBuffer) (stores []*Store, configs []Config) {
	for i := range 2 {
		config := loopbackConfig(t, fmt.Sprint(prefix, i), secret, 2)
		if config.Logger = log.logger(); i > 0 {
			config.Join = []string{stores[0].GossipAddr()}
		}
		stores = append(stores, mustOpen(t, config))
		config.GossipListen = stores[i].GossipAddr()
		configs = append(configs, config)
	}
	awaitWhole(t, stores...)
	return stores, configs
}

func slowInParallel(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for real gossip")
	}
	t.Parallel()
}

func TestEmptiedFoundersJoinTheSurvivorInsteadOfFounding(t *testing.T) {
	slowInParallel(t)
	secret := rand.Text()
	founders, configs := pair(t, "n", secret, &logBuffer{})
	_, err := founders[0].Claim(t.Context(), "key", []byte("link"))
	if err != nil {
		t.Fatal(err)
	}
	heir := loopbackConfig(t, "heir", secret, 0, founders[0].GossipAddr())
	survivor := mustOpen(t, heir)
	awaitWhole(t, founders[0], founders[1], survivor)
	survivor.Close()
	heir.Join = nil // so that only the addresses that it has stored lead to the founders
	survivor = mustOpen(t, heir)
	awaitWhole(t, founders[0], founders[1], survivor)
	for i, founder := range founders {
		eventually(t, "the removal is decided", func() bool { return survivor.Remove(t.Context(), configs[i].Name) == nil })
		<-founder.Ended()
		founder.Close()
	}
	awaitWhole(t, survivor)

	for i, config := range configs {
		config.Dir, config.BootstrapWait = t.TempDir(), 5*time.Second
		founders[i] = mustOpen(t, config)
	}
	awaitWhole(t, founders[0], founders[1], survivor)
	mustRead(t, founders[1], "key", "link")
}

func TestTheYoungerOfTwoClustersGivesWayUntilTheOlderIsGone(t *testing.T) {
	slowInParallel(t)
	secret := rand.Text()
	var log logBuffer
	older, olderConfigs := pair(t, "old", secret, &log)
	younger, youngerConfigs := pair(t, "new", secret, &logBuffer{})
	cluster := younger[0].Status(t.Context()).Cluster

	// One node of one names one node of the other.
	older[1].Close()
	olderConfigs[1].Join = append(olderConfigs[1].Join, younger[0].GossipAddr())
	older[1] = mustOpen(t, olderConfigs[1])
	for i, store := range younger {
		eventually(t, "the younger cluster ends", func() bool { return len(store.Ended()) > 0 })
		if err := <-store.Ended(); !errors.Is(err, ring.ErrOtherCluster) {
			t.Fatalf("node %d ended with: %v", i, err)
		}
	}
	awaitWhole(t, older...)
	if warning := older[0].Status(t.Context()).OtherCluster; !strings.Contains(warning, cluster) || !strings.Contains(log.String(), "level=ERROR msg=\"met another cluster\"") {
		t.Errorf("the older cluster's status says %q, and its log:\n%s", warning, &log)
	}
	for i, store := range younger {
		store.Close()
		if _, err := Open(youngerConfigs[i]); !errors.Is(err, ring.ErrOtherCluster) {
			t.Fatalf("a restart beside the older cluster: %v", err)
		}
	}
	if len(older[0].Ended())+len(older[1].Ended()) > 0 {
		t.Error("the older cluster ended")
	}
	older[0].Close()
	older[1].Close()
	awaitWhole(t, mustOpen(t, youngerConfigs[0]), mustOpen(t, youngerConfigs[1]))
}

func TestWhatIsLeftOfALostClusterCannotStopItsSuccessor(t *testing.T) {
	slowInParallel(t)
	secret := rand.Text()
	var lostLog, log logBuffer
	lost, configs := pair(t, "old", secret, &lostLog)
	lost[0].Close()
	lost[1].Close()
	restored, _ := pair(t, "new", secret, &log)
	configs[1].Join = []string{restored[0].GossipAddr()}
	leftover := mustOpen(t, configs[1])
	eventually(t, "both sides warn", func() bool {
		return restored[1].Status(t.Context()).OtherCluster != "" && leftover.Status(t.Context()).OtherCluster != "" &&
			strings.Contains(log.String(), "met another cluster") && strings.Contains(lostLog.String(), "met another cluster")
	})
	if len(restored[0].Ended())+len(restored[1].Ended()) > 0 {
		t.Error("the restored cluster ended")
	}
	eventually(t, "a member that is down shows its last address", func() bool {
		return leftover.Status(t.Context()).Nodes[0].Addr == configs[0].GossipListen
	})
}
