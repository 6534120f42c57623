package auth

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/store/storetest"
)

func openStore(t *testing.T, level int) *kv.Store {
	t.Helper()
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), Name: "alone", Partitions: 4, Level: level, Schema: storetest.Schema{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func run(t *testing.T, task func(context.Context, *slog.Logger)) {
	var running sync.WaitGroup
	running.Go(func() { task(t.Context(), slog.New(slog.DiscardHandler)) })
	t.Cleanup(running.Wait)
}

func TestAKeyWhoseCallerLeftIsDeleted(t *testing.T) {
	for level := 1; level <= kv.MaxLevel; level++ {
		t.Run(fmt.Sprint("level ", level), func(t *testing.T) {
			t.Parallel()
			leaveKeysBehind(t, openStore(t, level))
		})
	}
}

func openKeys(t *testing.T, store *kv.Store) (*collection.Registry, *Keys) {
	t.Helper()
	registry, err := collection.OpenRegistry(store, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	keys, err := OpenKeys(store, registry, nil)
	if err != nil {
		t.Fatal(err)
	}
	return registry, keys
}

func leaveKeysBehind(t *testing.T, store *kv.Store) {
	registry, keys := openKeys(t, store)
	run(t, func(ctx context.Context, _ *slog.Logger) { registry.Run(ctx) })
	run(t, func(ctx context.Context, _ *slog.Logger) { keys.Run(ctx) })
	admin := Caller{Principal: Admin}
	delivered := []string{"kept"}
	if _, err := keys.Create(t.Context(), admin, "kept", KeyTerms{}); err != nil {
		t.Fatal(err)
	}
	// Leave ever later, until a caller has left a key behind.
	for i := 0; keys.Len() == len(delivered); i++ {
		name := fmt.Sprint("key", i)
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%50)*20*time.Microsecond)
		if _, err := keys.Create(ctx, admin, name, KeyTerms{}); err == nil {
			delivered = append(delivered, name)
		}
		cancel()
		if _, err := keys.Rotate(t.Context(), admin, "kept", client.Optional[*time.Time]{}); err != nil { // waits for that create's round
			t.Fatal(err)
		}
	}
	slices.Sort(delivered)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		listed, err := keys.List(t.Context(), admin)
		if err == nil && slices.EqualFunc(listed, delivered, func(key client.Key, name string) bool { return key.Name == name }) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the keys are %v (%v), but tokens were returned for %v", listed, err, delivered)
		}
	}
}

func TestAPrivateTokenThatAFirstReleaseNodeReplacedReturns(t *testing.T) {
	store := openStore(t, 1)
	_, keys := openKeys(t, store)
	admin, err := OpenAdminToken(store, PublishedAdminToken)
	if err != nil {
		t.Fatal(err)
	}
	admin.SetFounding(HashToken("private"))
	run(t, admin.Run)
	if err := admin.Update(t.Context(), func(successors *[]Hash) error {
		*successors = []Hash{HashToken(PublishedAdminToken)}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	for token, want := range map[string]bool{"private": true, PublishedAdminToken: false} {
		if caller, err := NewAuthenticator(admin, keys).Authenticate(t.Context(), []byte("Bearer "+token), netip.Addr{}); caller.IsAdmin() != want {
			t.Errorf("%s is the admin: %v (%v), want %v", token, caller.IsAdmin(), err, want)
		}
	}
}
