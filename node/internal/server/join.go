package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/node/internal/access"
)

const (
	// AdminTokenFile is where, in its data directory, each node keeps an admin token that was made at founding.
	AdminTokenFile = "admin-token"

	foundingFormat = 1
	sequenceRecord = "sequence"
)

// founding is what the founder decides for the life of the cluster, and kv hands to every joiner.
type founding struct {
	Format   int               `json:"format"`
	Alphabet keyspace.Alphabet `json:"alphabet"`
	SlugKey  []byte            `json:"slugKey"`
	// AdminToken is kept only if it was made here. Of the operator's own, only the hash is.
	AdminToken     string      `json:"adminToken,omitempty"`
	AdminTokenHash access.Hash `json:"adminTokenHash"`
}

func newFounding(alphabet, adminToken string) founding {
	f := founding{Format: foundingFormat, Alphabet: keyspace.Alphabet(alphabet), SlugKey: make([]byte, 32)}
	rand.Read(f.SlugKey)
	if adminToken == "" {
		adminToken = access.NewAdminToken()
		f.AdminToken = adminToken
	}
	f.AdminTokenHash = access.HashToken(adminToken)
	return f
}

func (f founding) encode() []byte {
	data, _ := json.Marshal(f) // no field can fail
	return data
}

// run takes the node from looking for its cluster to serving it, and returns why it cannot go on.
func (n *Node) run(ctx context.Context) error {
	await := func(event <-chan struct{}) (bool, error) {
		select {
		case <-event:
			return true, nil
		case err := <-n.store.Ended():
			return false, err
		case <-ctx.Done():
			return false, nil
		}
	}
	if ok, err := await(n.store.Joined()); !ok {
		return err
	}
	if err := n.adoptFounding(); err != nil {
		return err
	}
	for _, task := range n.tasks {
		n.running.Go(func() { task(ctx) })
	}
	n.routes.SetJoined()
	// A new node must not be sent visitors before it knows what is blocked.
	if ok, err := await(n.blocked.Known()); !ok {
		return err
	}
	close(n.ready)
	n.log.Info("ready", "url", n.URL())
	_, err := await(nil)
	return err
}

func (n *Node) adoptFounding() error {
	var f founding
	if err := json.Unmarshal(n.store.Settings(), &f); err != nil || f.Format != foundingFormat {
		return errors.New("the cluster was founded by a version whose settings this one cannot read; upgrade this node")
	}
	if string(f.Alphabet) != n.config.Alphabet {
		n.log.Info("the alphabet was fixed at founding, and --alphabet is ignored", "alphabet", f.Alphabet)
	}
	saved, err := n.store.LoadLocal(sequenceRecord)
	if err != nil {
		return fmt.Errorf("load the slug sequence: %w", err)
	}
	sequence, err := keyspace.NewSequence(keyspace.Config{
		Key: f.SlugKey, Alphabet: f.Alphabet, Lane: n.store.Lane(), Length: n.config.SlugLength, Saved: saved,
		Save: func(position []byte) error { return n.store.SaveLocal(sequenceRecord, position) },
	})
	if err != nil {
		return fmt.Errorf("resume the slug sequence: %w", err)
	}
	n.links.SetSequence(sequence)

	// A token of the operator's replaces the founding one on this node, which is how it is changed.
	if n.guard.Tokens.HasAdmin() {
		return nil
	}
	n.guard.Tokens.SetAdmin(f.AdminTokenHash)
	return n.keepAdminToken(f.AdminToken)
}

func (n *Node) keepAdminToken(token string) error {
	if token == "" {
		return nil
	}
	path := filepath.Join(n.config.DataDir, AdminTokenFile)
	// Left alone when it is right, so that a node with a full disk still starts.
	if kept, _ := os.ReadFile(path); string(kept) != token+"\n" {
		if err := os.WriteFile(path, []byte(token+"\n"), 0o600); err != nil {
			return fmt.Errorf("keep the admin token: %w", err)
		}
	}
	n.log.Info("the admin token is in a file", "path", path)
	return nil
}
