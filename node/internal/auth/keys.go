package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

const (
	maxKeys         = 4000 // all of them fit in one register
	maxKeyNameBytes = 64
)

// Keys is the cluster's API keys. A name owns links for good, so a revoked key
// keeps its name: whoever took it next would inherit them.
type Keys struct {
	*mirror.Mirror[keyRing]
	undelivered undelivered
}

type keyRing map[string]storedKey

type storedKey struct {
	Hash      Hash       `json:"hash"`
	CreatedAt time.Time  `json:"createdAt"`
	RevokedAt *time.Time `json:"revokedAt,omitempty"`
}

func (s storedKey) view(name string) client.Key {
	return client.Key{Name: name, CreatedAt: s.CreatedAt, RevokedAt: s.RevokedAt}
}

// OpenKeys returns the keys as this node last saw them.
func OpenKeys(store *kv.Store) (*Keys, error) {
	keys, err := mirror.Open[keyRing](store, "keys")
	return &Keys{keys, undelivered{names: map[string]string{}}}, err
}

// Create makes a key and returns it with its token.
func (k *Keys) Create(ctx context.Context, name string) (client.Key, error) {
	if name == "" || len(name) > maxKeyNameBytes || strings.Trim(name, ".") == "" || strings.ContainsFunc(name, notInKeyName) {
		return client.Key{}, refusal.BadInput("a key's name is 1 to %d ASCII letters, digits and . _ - @, and not dots alone", maxKeyNameBytes)
	}
	key, err := k.issue(ctx, name, func(keys keyRing) error {
		if stored, taken := keys[name]; taken && !k.undelivered.has(stored.Hash) {
			return refusal.New(refusal.Conflict,
				"the key %q exists or was revoked; choose another name, or rotate it to get a new token for the same links", name)
		}
		if len(keys) >= maxKeys {
			return refusal.New(refusal.Conflict, "a cluster has at most %d keys; rotate a revoked one", maxKeys)
		}
		return nil
	})
	switch {
	case err == nil, errors.Is(err, mirror.ErrNotSpread): // a node that lacks a key asks for it
		return key, nil
	case store.OutcomeUnknown(err):
		k.undelivered.add(name, HashToken(key.Token))
	}
	return client.Key{}, err
}

func notInKeyName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-@", r)
}

// Rotate gives a key, revoked or not, a new token in place of its old one.
func (k *Keys) Rotate(ctx context.Context, name string) (client.Key, error) {
	key, err := k.issue(ctx, name, func(keys keyRing) error { return keys.require(name) })
	if err != nil {
		return client.Key{}, err
	}
	return key, nil
}

// issue returns the key even with an error, after which it may exist.
func (k *Keys) issue(ctx context.Context, name string, allow func(keyRing) error) (client.Key, error) {
	// The name in the token finds the one hash to compare with.
	token := keyPrefix + name + "_" + rand.Text()
	stored := storedKey{Hash: HashToken(token), CreatedAt: thisSecond()}
	key := stored.view(name)
	key.Token = token
	return key, k.Update(ctx, func(keys *keyRing) error {
		if (*keys)[name].Hash.equal(stored.Hash) {
			return nil // an earlier round took effect
		}
		if err := allow(*keys); err != nil {
			return err
		}
		if *keys == nil {
			*keys = keyRing{}
		}
		(*keys)[name] = stored
		return nil
	})
}

// Revoke stops a key's token. Its links go on redirecting.
func (k *Keys) Revoke(ctx context.Context, name string) error {
	return k.Update(ctx, func(keys *keyRing) error {
		if err := keys.require(name); err != nil {
			return err
		}
		stored := (*keys)[name]
		stored.RevokedAt = cmp.Or(stored.RevokedAt, new(thisSecond()))
		(*keys)[name] = stored
		return nil
	})
}

// List returns every key by name, without tokens.
func (k *Keys) List(ctx context.Context) ([]client.Key, error) {
	keys, err := k.Read(ctx)
	list := make([]client.Key, 0, len(keys))
	for name, stored := range keys {
		list = append(list, stored.view(name))
	}
	slices.SortFunc(list, func(a, b client.Key) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

func (k *Keys) authenticate(ctx context.Context, token string) (Caller, error) {
	name := strings.TrimPrefix(token[:strings.LastIndexByte(token, '_')], keyPrefix)
	hash := HashToken(token)
	keys, err := k.Current(ctx)
	if err == nil && !keys[name].Hash.equal(hash) {
		keys, err = k.Newest(ctx) // the key may have been made on another node a moment ago
	}
	switch stored := keys[name]; {
	case stored.Hash.equal(hash) && stored.RevokedAt != nil: // true however old the copy is
		return Caller{}, refusal.New(refusal.Unauthenticated, "the API key %q was revoked", name).WithCode(code.TokenRevoked)
	case err != nil:
		return Caller{}, cannotCheck(err)
	case !stored.Hash.equal(hash):
		return Caller{}, unknownToken()
	}
	return Caller{Principal: KeyPrincipal(name)}, nil
}

func (keys keyRing) require(name string) error {
	if _, ok := keys[name]; !ok {
		return refusal.New(refusal.NotFound, "there is no key named %q", name)
	}
	return nil
}

func thisSecond() time.Time { return time.Now().UTC().Truncate(time.Second) }
