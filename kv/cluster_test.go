package kv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// These tests run whole nodes over real sockets, TLS, gossip and disks.

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func loopbackConfig(t *testing.T, name, secret string, expect int, join ...string) Config {
	config := Config{
		Dir: t.TempDir(), Name: name, Secrets: []string{secret}, GossipListen: "127.0.0.1:0", PeerListen: "127.0.0.1:0",
		Join: join, BootstrapExpect: expect, Partitions: 64, Settings: []byte("settings of " + name), Schema: testSchema{},
	}
	if testing.Verbose() {
		config.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil)).With("node", name)
	}
	return config
}

func mustOpen(t *testing.T, config Config) *Store {
	t.Helper()
	store, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

func joined(store *Store) bool {
	select {
	case <-store.Joined():
		return true
	default:
		return false
	}
}

func awaitWhole(t *testing.T, stores ...*Store) {
	t.Helper()
	for _, store := range stores {
		eventually(t, "a whole, stable cluster", func() bool {
			m := store.Metrics()
			return joined(store) && m.Stable && m.Members == len(stores) && m.MembersAlive == len(stores)
		})
	}
}

func foundOverSockets(t *testing.T, size int) (stores []*Store, configs []Config) {
	secret := rand.Text()
	for i := range size {
		config := loopbackConfig(t, fmt.Sprint("n", i), secret, size)
		if i > 0 {
			config.Join = []string{stores[0].GossipAddr()}
		}
		stores, configs = append(stores, mustOpen(t, config)), append(configs, config)
	}
	awaitWhole(t, stores...)
	return stores, configs
}

func mustRead(t *testing.T, store *Store, key, want string) {
	t.Helper()
	if value, err := store.Read(context.Background(), key); err != nil || string(value.Data) != want {
		t.Fatalf("read %s: got %q, %v; want %q", key, value.Data, err, want)
	}
}

func TestClustersOfEverySizeFoundAndServe(t *testing.T) {
	slow(t)
	for _, size := range []int{1, 3, 5} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			stores, _ := foundOverSockets(t, size)
			lanes := map[uint16]bool{}
			for i, store := range stores {
				lanes[store.Lane()] = true
				if string(store.Settings()) != string(stores[0].Settings()) {
					t.Errorf("node %d has %q, node 0 %q", i, store.Settings(), stores[0].Settings())
				}
				key := fmt.Sprint("key", i)
				if _, err := store.Claim(t.Context(), key, []byte(key)); err != nil {
					t.Fatal(err)
				}
				for _, reader := range stores {
					value, _, err := reader.Lookup(t.Context(), key, func(Value) bool { return true })
					if err != nil || string(value.Data) != key {
						t.Fatalf("lookup of %s: %q, %v", key, value.Data, err)
					}
				}
			}
			if len(lanes) != size {
				t.Errorf("lanes %v are not distinct", lanes)
			}
		})
	}
}

func TestRacingCreatesHaveOneWinner(t *testing.T) {
	t.Parallel()
	stores, _ := foundOverSockets(t, 3)
	for round := range 30 {
		key := fmt.Sprint("key", round)
		values, errs := make([]Value, 12), make([]error, 12)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { values[i], errs[i] = stores[i%3].Create(t.Context(), key, fmt.Append(nil, i)) })
		}
		racers.Wait()
		winners := 0
		for i, err := range errs {
			if err == nil {
				winners++
			} else if !errors.Is(err, ErrTaken) {
				t.Fatal(err)
			}
			if string(values[i].Data) != string(values[0].Data) {
				t.Fatalf("racers were told of both %q and %q", values[i].Data, values[0].Data)
			}
		}
		if winners != 1 {
			t.Fatalf("%d winners", winners)
		}
	}
}

func TestALoneNodeGrowsAndReformsAtNewAddresses(t *testing.T) {
	slowInParallel(t)
	secret := rand.Text()
	first := loopbackConfig(t, "n0", secret, 0)
	alone := mustOpen(t, Config{Dir: first.Dir, Name: "n0", Partitions: 64})
	if _, err := alone.Claim(t.Context(), "early", []byte("bird")); err != nil {
		t.Fatal(err)
	}
	alone.Close()

	configs := []Config{first, loopbackConfig(t, "n1", secret, 0), loopbackConfig(t, "n2", secret, 0)}
	for range 2 { // the second time, every port is new
		stores := []*Store{mustOpen(t, first)}
		for _, config := range configs[1:] {
			config.Join = []string{stores[0].GossipAddr()}
			stores = append(stores, mustOpen(t, config))
		}
		awaitWhole(t, stores...)
		stores[0].Close()
		mustRead(t, stores[2], "early", "bird")
		stores[1].Close()
		stores[2].Close()
	}
	if _, err := Open(Config{Dir: first.Dir}); err == nil || !strings.Contains(err.Error(), "--cluster-secret") {
		t.Errorf("a member started without its secret: %v", err)
	}
}

func TestAMemberFindsItsPeersWithoutJoin(t *testing.T) {
	slow(t)
	t.Parallel()
	stores, configs := foundOverSockets(t, 3)
	eventually(t, "addresses stored", func() bool {
		stored, _ := stores[2].LoadLocal("kv/addresses")
		return strings.Contains(string(stored), stores[0].GossipAddr())
	})
	stores[2].Close()
	configs[2].Join = nil
	awaitWhole(t, stores[0], stores[1], mustOpen(t, configs[2]))
}

func TestTheSecretChangesNodeByNode(t *testing.T) {
	slowInParallel(t)
	stores, configs := foundOverSockets(t, 3)
	old := configs[0].Secrets[0]
	for step, secrets := range [][]string{{old, "new" + old}, {"new" + old, old}, {"new" + old}} {
		for i := range stores {
			stores[i].Close()
			configs[i].Secrets, configs[i].Join = secrets, []string{stores[(i+1)%3].GossipAddr()}
			stores[i] = mustOpen(t, configs[i])
			awaitWhole(t, stores...)
			if _, err := stores[i].Create(t.Context(), fmt.Sprint(step, i), nil); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestStrangersAreRefusedWithTheCause(t *testing.T) {
	slow(t)
	t.Parallel()
	stores, configs := foundOverSockets(t, 1)
	secret, addr := configs[0].Secrets[0], stores[0].GossipAddr()

	wrong := mustOpen(t, loopbackConfig(t, "wrong", "another secret", 1, addr))
	eventually(t, "the secret is blamed", func() bool {
		return strings.Contains(wrong.Status(t.Context()).Waiting, "different --cluster-secret")
	})
	twin := mustOpen(t, loopbackConfig(t, "n0", secret, 0, addr))
	eventually(t, "the name is blamed", func() bool { return strings.Contains(twin.Status(t.Context()).Waiting, "--name") })

	foreign := loopbackConfig(t, "foreign", secret, 0, addr)
	mustOpen(t, Config{Dir: foreign.Dir}).Close()
	if err := <-mustOpen(t, foreign).Ended(); !strings.Contains(err.Error(), "belongs to another cluster") {
		t.Errorf("a node of another cluster ended with: %v", err)
	}
	if status := stores[0].Status(t.Context()); status.Roster != 1 || joined(wrong) || joined(twin) {
		t.Errorf("a stranger got in: %+v", status)
	}
}

func TestALoneNodeStopsWhenItsSeedTurnsOutLaterToBeOfAnotherCluster(t *testing.T) {
	slow(t)
	t.Parallel()
	stores, configs := foundOverSockets(t, 1)
	seed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer seed.Close()
	go func() { // It hangs up on the first call, and passes the others on.
		for first := true; ; first = false {
			caller, err := seed.Accept()
			if err != nil {
				return
			}
			if member, err := net.Dial("tcp", stores[0].GossipAddr()); err == nil {
				if !first {
					go func() { _, _ = io.Copy(member, caller) }()
					_, _ = io.Copy(caller, member)
				}
				member.Close()
			}
			caller.Close()
		}
	}()
	config := loopbackConfig(t, "lone", configs[0].Secrets[0], 0, seed.Addr().String())
	mustOpen(t, Config{Dir: config.Dir}).Close()
	select {
	case err := <-mustOpen(t, config).Ended():
		if !errors.Is(err, ring.ErrOtherCluster) {
			t.Errorf("it ended with: %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("it serves on, and denies the other cluster's links")
	}
}

func TestGarbageOnTheClusterPortsIsDropped(t *testing.T) {
	t.Parallel()
	stores, _ := foundOverSockets(t, 3)
	for _, target := range stores[0].network.Peers() {
		for _, port := range [][2]string{{"tcp", target.Addr.String()}, {"tcp", target.GossipAddr.String()}, {"udp", target.GossipAddr.String()}} {
			for first := range 32 { // every kind of message that memberlist and TLS know
				conn, err := net.Dial(port[0], port[1])
				if err != nil {
					t.Fatal(err)
				}
				_, _ = conn.Write(append([]byte{byte(first)}, strings.Repeat(rand.Text(), first)...)) // the node may hang up first
				conn.Close()
			}
		}
	}
	if _, err := stores[0].Create(t.Context(), "key", []byte("value")); err != nil {
		t.Fatal(err)
	}
	mustRead(t, stores[1], "key", "value")
	awaitWhole(t, stores...)
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	stores, configs := foundOverSockets(t, 1)
	self := stores[0].network.Peers()[0]
	newer := t.TempDir()
	if err := os.WriteFile(filepath.Join(newer, "FORMAT"), []byte("slugring data format 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*Config){
		"in use by another slugring": func(c *Config) { c.Dir = configs[0].Dir },
		"newer format 2":             func(c *Config) { c.Dir = newer },
		"another --peer-listen":      func(c *Config) { c.PeerListen = self.Addr.String() },
		"another --gossip-listen":    func(c *Config) { c.GossipListen = self.GossipAddr.String() },
		"needs --join":               func(c *Config) { c.BootstrapExpect = 0 },
		"need --cluster-secret":      func(c *Config) { c.Secrets = nil },
		"--name":                     func(c *Config) { c.Name = "a/b" },
		"--replicas":                 func(c *Config) { c.Replicas = -1 },
	} {
		config := loopbackConfig(t, "n", "secret", 3)
		spoil(&config)
		if _, err := Open(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if files, _ := os.ReadDir(newer); len(files) != 1 {
		t.Errorf("the newer directory was changed: %v", files)
	}
}

// testSchema indexes each value under its data, and counts all but the empty.
type testSchema struct{}

func (testSchema) Index(_ string, data []byte) ([]string, bool) {
	if len(data) == 0 {
		return nil, false
	}
	return []string{string(data) + "\x00"}, true
}

func (testSchema) Matches(filter []byte, key string, _ []byte) bool {
	return strings.Contains(key, string(filter))
}

func TestNodesThatMetAClusterNeverFoundAnother(t *testing.T) {
	slowInParallel(t)
	secret := rand.Text()
	keys, err := peer.DeriveKeys([]string{secret})
	if err != nil {
		t.Fatal(err)
	}
	// A member whose peer port answers nothing.
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	member, err := ring.StartGossip(ring.GossipConfig{
		Self: ring.Peer{ID: 1, Name: "member", Cluster: 7}, Listen: "127.0.0.1:0", PeerAddr: mute.Addr().(*net.TCPAddr).AddrPort(),
		Keys: keys.Gossip, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	seed := mustOpen(t, loopbackConfig(t, "seed", secret, 3))
	if err := member.Join(t.Context(), seed.GossipAddr()); err != nil {
		t.Fatal(err)
	}
	fresh := []*Store{mustOpen(t, loopbackConfig(t, "n1", secret, 3, seed.GossipAddr())), mustOpen(t, loopbackConfig(t, "n2", secret, 3, seed.GossipAddr()))}
	blamesTheCluster := func() bool {
		return strings.Contains(fresh[0].Status(t.Context()).Waiting, "a member of cluster 0000000000000007")
	}
	eventually(t, "the cluster is met", blamesTheCluster)
	member.Close()
	eventually(t, "the member is gone", func() bool { return len(fresh[0].network.Peers()) == 3 })
	if reply := fresh[0].agent.Vote(&wire.Vote{Proposer: 1, Cluster: 2}); reply.Code == wire.Reply_OK || !blamesTheCluster() {
		t.Errorf("it would found a second cluster: %v", reply)
	}
}
