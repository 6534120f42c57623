package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/mirror"
	"github.com/slugring/slugring/node/internal/problem"
)

const (
	maxKeys         = 4000 // all of them fit in one register
	maxKeyNameBytes = 64
)

// Keys is the cluster's API keys. A name owns links for good, so a revoked key
// keeps its name: whoever took it next would inherit them.
type Keys struct {
	*mirror.Mirror[keyRing]
}

type keyRing map[string]storedKey

type storedKey struct {
	Hash      Hash       `json:"hash"`
	CreatedAt time.Time  `json:"createdAt"`
	RevokedAt *time.Time `json:"revokedAt,omitempty"`
}

func (s storedKey) view(name string) api.Key {
	return api.Key{Name: name, CreatedAt: s.CreatedAt, RevokedAt: s.RevokedAt}
}

// OpenKeys returns the keys as this node last saw them.
func OpenKeys(store *kv.Store) (*Keys, error) {
	keys, err := mirror.Open[keyRing](store, "keys")
	return &Keys{keys}, err
}

// Create makes a key and returns it with its token.
func (k *Keys) Create(ctx context.Context, name string) (api.Key, error) {
	if name == "" || len(name) > maxKeyNameBytes || strings.Trim(name, ".") == "" || strings.ContainsFunc(name, notInKeyName) {
		return api.Key{}, problem.BadRequest("a key's name is 1 to %d ASCII letters, digits and . _ - @, and not dots alone", maxKeyNameBytes)
	}
	return k.issue(ctx, name, func(keys keyRing) error {
		if _, taken := keys[name]; taken {
			return problem.New(http.StatusConflict,
				"the key %q exists or was revoked; choose another name, or rotate it to get a new token for the same links", name)
		}
		if len(keys) >= maxKeys {
			return problem.New(http.StatusConflict, "a cluster has at most %d keys; rotate a revoked one", maxKeys)
		}
		return nil
	})
}

func notInKeyName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-@", r)
}

// Rotate gives a key, revoked or not, a new token in place of its old one.
func (k *Keys) Rotate(ctx context.Context, name string) (api.Key, error) {
	return k.issue(ctx, name, func(keys keyRing) error { return keys.require(name) })
}

func (k *Keys) issue(ctx context.Context, name string, allow func(keyRing) error) (api.Key, error) {
	// The name in the token finds the one hash to compare with.
	token := keyPrefix + name + "_" + rand.Text()
	stored := storedKey{Hash: HashToken(token), CreatedAt: thisSecond()}
	err := k.Update(ctx, func(keys *keyRing) error {
		if err := allow(*keys); err != nil {
			return err
		}
		if *keys == nil {
			*keys = keyRing{}
		}
		(*keys)[name] = stored
		return nil
	})
	if err != nil {
		return api.Key{}, err
	}
	key := stored.view(name)
	key.Token = token
	return key, nil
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
func (k *Keys) List(ctx context.Context) ([]api.Key, error) {
	keys, err := k.Read(ctx)
	list := make([]api.Key, 0, len(keys))
	for name, stored := range keys {
		list = append(list, stored.view(name))
	}
	slices.SortFunc(list, func(a, b api.Key) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

func (k *Keys) authenticate(ctx context.Context, token string) (Caller, error) {
	name := strings.TrimPrefix(token[:strings.LastIndexByte(token, '_')], keyPrefix)
	hash := HashToken(token)
	stored := k.Get()[name]
	if !stored.Hash.equal(hash) {
		// The key may have been made on another node a moment ago.
		keys, err := k.Read(ctx)
		if err != nil {
			return Caller{}, err
		}
		if stored = keys[name]; !stored.Hash.equal(hash) {
			return Caller{}, unknownToken()
		}
	}
	if stored.RevokedAt != nil {
		return Caller{}, problem.New(http.StatusUnauthorized, "the API key %q was revoked", name)
	}
	return Caller{Owner: link.KeyOwner(name)}, nil
}

func (keys keyRing) require(name string) error {
	if _, ok := keys[name]; !ok {
		return problem.New(http.StatusNotFound, "there is no key named %q", name)
	}
	return nil
}

func thisSecond() time.Time { return time.Now().UTC().Truncate(time.Second) }
