package server

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link/links"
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
	AdminToken     string    `json:"adminToken,omitempty"`
	AdminTokenHash auth.Hash `json:"adminTokenHash"`
}

func newFounding(alphabet, adminToken string) founding {
	f := founding{Format: foundingFormat, Alphabet: keyspace.Alphabet(alphabet), SlugKey: make([]byte, 32)}
	rand.Read(f.SlugKey)
	if adminToken == "" {
		adminToken = auth.NewAdminToken()
		f.AdminToken = adminToken
	}
	f.AdminTokenHash = auth.HashToken(adminToken)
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
	f, err := n.adoptFounding()
	if err != nil {
		return err
	}
	n.identifier.SetSecret(f.SlugKey)
	for _, task := range n.tasks {
		n.running.Go(func() { task(ctx) })
	}
	n.routes.SetJoined()
	// A new node must not be sent requests before it knows what is blocked, and which tokens are good.
	for _, known := range []<-chan struct{}{n.collections.Known(), n.blocked.Known(), n.keys.Known(), n.admin.Known()} {
		if ok, err := await(known); !ok {
			return err
		}
	}
	if err := n.keepAdminToken(f.AdminToken); err != nil {
		return err
	}
	close(n.ready)
	n.log.Info("ready", "url", n.URL())
	n.suggestSetup()
	_, err = await(nil)
	return err
}

// founderFlags keeps a cluster from being founded with two admin tokens, of which the last to be announced would win.
func founderFlags(adminToken string) map[string]string {
	if adminToken == "" {
		return nil
	}
	return map[string]string{"--admin-token": hex.EncodeToString(auth.HashToken(adminToken))}
}

// checkJoin keeps a node with another admin token out of the cluster: once a member, it would replace the cluster's.
// Its error says what the node waits for.
func (n *Node) checkJoin(ctx context.Context) error {
	if !n.wired.Load() {
		return errors.New("this node to start")
	}
	f, err := n.readFounding()
	if err != nil {
		return fmt.Errorf("an upgrade: %w", err)
	}
	n.admin.SetFounding(f.AdminTokenHash)
	switch err := n.admin.CheckJoiner(ctx); {
	case errors.Is(err, auth.ErrOtherToken):
		return errors.New("the cluster's admin token: this node's --admin-token is another, so it stays out. " +
			"Restart it with the cluster's, or with none; to change the cluster's, restart a member with the new one")
	case err != nil:
		return fmt.Errorf("the members to answer, to compare this node's --admin-token with the cluster's: %w", err)
	}
	return nil
}

func (n *Node) readFounding() (f founding, _ error) {
	if err := json.Unmarshal(n.store.Settings(), &f); err != nil || f.Format != foundingFormat {
		return f, errors.New("the cluster was founded by a version whose settings this one cannot read; upgrade this node")
	}
	return f, nil
}

func (n *Node) adoptFounding() (founding, error) {
	f, err := n.readFounding()
	if err != nil {
		return f, err
	}
	if string(f.Alphabet) != n.config.Alphabet {
		n.log.Info("the alphabet was fixed at founding, and --alphabet is ignored", "alphabet", f.Alphabet)
	}
	saved, err := n.store.LoadLocal(sequenceRecord)
	if err != nil {
		return f, fmt.Errorf("load the slug sequence: %w", err)
	}
	sequence, err := keyspace.NewSequence(keyspace.Config{
		Key: f.SlugKey, Alphabet: f.Alphabet, Lane: n.store.Lane(), Length: n.config.SlugLength, Saved: saved,
		Save: func(position []byte) error { return n.store.SaveLocal(sequenceRecord, position) },
	})
	if err != nil {
		return f, fmt.Errorf("resume the slug sequence: %w", err)
	}
	n.sequence = sequence
	n.links.SetSequence(sequence)
	n.admin.SetFounding(f.AdminTokenHash)
	return f, nil
}

func (n *Node) scanCases(ctx context.Context) {
	generated := func(slug string) bool {
		lane, ok := n.sequence.LaneOf(slug)
		return ok && int(lane) < n.store.Lanes()
	}
	links.CaseScan{Links: n.links, Generated: generated, SlugLength: n.config.SlugLength, Log: n.log}.Run(ctx)
}

// keepAdminToken tells the operator where to find the token, unless the flags gave it. made is empty if they did at founding.
func (n *Node) keepAdminToken(made string) error {
	if n.admin.IsGiven() {
		return nil
	}
	path := filepath.Join(n.config.DataDir, AdminTokenFile)
	kept, _ := os.ReadFile(path)
	holdsMade := made != "" && string(kept) == made+"\n"
	if made == "" || !n.admin.IsFounding() {
		n.log.Info("the admin token is the newest one given to a node with --admin-token")
		if holdsMade {
			return os.Remove(path)
		}
		return nil
	}
	// Left alone when it is right, so that a node with a full disk still starts.
	if !holdsMade {
		if err := os.WriteFile(path, []byte(made+"\n"), 0o600); err != nil {
			return fmt.Errorf("keep the admin token: %w", err)
		}
	}
	n.log.Info("the admin token is in a file", "path", path)
	return nil
}
