package auth

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

func openStore(t *testing.T) *kv.Store {
	t.Helper()
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), Name: "alone", Partitions: 4, Logger: slog.New(slog.DiscardHandler)})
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
	keys, err := OpenKeys(openStore(t))
	if err != nil {
		t.Fatal(err)
	}
	run(t, keys.Run)
	delivered := []string{"kept"}
	if _, err := keys.Create(t.Context(), "kept"); err != nil {
		t.Fatal(err)
	}
	// Leave ever later, until a caller has left a key behind.
	for i := 0; len(keys.Get()) == len(delivered); i++ {
		name := fmt.Sprint("key", i)
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%50)*20*time.Microsecond)
		if _, err := keys.Create(ctx, name); err == nil {
			delivered = append(delivered, name)
		}
		cancel()
		if _, err := keys.Rotate(t.Context(), "kept"); err != nil { // waits for that create's round
			t.Fatal(err)
		}
	}
	slices.Sort(delivered)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		listed, err := keys.List(t.Context())
		if err == nil && slices.EqualFunc(listed, delivered, func(key client.Key, name string) bool { return key.Name == name }) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the keys are %v (%v), but tokens were returned for %v", listed, err, delivered)
		}
	}
}

func TestAPrivateTokenThatAFirstReleaseNodeReplacedReturns(t *testing.T) {
	admin, err := OpenAdminToken(openStore(t), PublishedAdminToken)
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
		if caller, err := NewAuthenticator(admin, nil).Authenticate(t.Context(), []byte("Bearer "+token)); caller.IsAdmin() != want {
			t.Errorf("%s is the admin: %v (%v), want %v", token, caller.IsAdmin(), err, want)
		}
	}
}
