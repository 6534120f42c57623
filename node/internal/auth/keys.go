package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const (
	maxKeys         = 100_000
	maxKeysAtLevel1 = 4000 // all of them fit in one register
	maxKeyNameBytes = 64
)

// Keys is the cluster's API keys. A name owns links for good, so a revoked key
// keeps its name: whoever took it next would inherit them.
type Keys struct {
	*collection.Moving[storedKey]
	cluster     *kv.Store
	clock       *clock.Clock
	undelivered undelivered
	index       *collection.Derived[tokenIndex]
	guesses     tokenGuessLimit
}

// KeyTerms is what a key is limited to. Any term needs level 2.
type KeyTerms struct {
	Team      string     `json:"team,omitempty"`
	Role      Role       `json:"role,omitempty"` // in Team
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	// TimedSignatures has the token itself stored, without which YOURLS's timed signatures cannot be checked.
	TimedSignatures bool `json:"timedSignatures,omitempty"`
}

func (t KeyTerms) equal(other KeyTerms) bool {
	if t.ExpiresAt != nil && other.ExpiresAt != nil && t.ExpiresAt.Equal(*other.ExpiresAt) {
		other.ExpiresAt = t.ExpiresAt
	}
	return t == other
}

type storedKey struct {
	Hash      Hash       `json:"hash"`
	CreatedAt time.Time  `json:"createdAt"`
	RevokedAt *time.Time `json:"revokedAt,omitempty"`
	KeyTerms
	PlainToken string `json:"plainToken,omitempty"` // only with TimedSignatures, and until the key is revoked
	Adopted    bool   `json:"adopted,omitempty"`    // the token is another service's, so it does not hold the key's name
	Short      bool   `json:"short,omitempty"`      // as isShort
}

func (s *storedKey) setToken(token string, now time.Time) {
	*s = storedKey{Hash: HashToken(token), CreatedAt: now, KeyTerms: s.KeyTerms}
	if s.TimedSignatures {
		s.PlainToken = token
	}
}

func (s *storedKey) revoke(now time.Time) { s.RevokedAt, s.PlainToken = cmp.Or(s.RevokedAt, &now), "" }

func (s *storedKey) view(name string) client.Key {
	return client.Key{
		Name: name, CreatedAt: s.CreatedAt, RevokedAt: s.RevokedAt, Team: s.Team, Role: s.Role, ExpiresAt: s.ExpiresAt,
		Adopted: s.Adopted, TimedSignatures: s.TimedSignatures,
	}
}

func (s *storedKey) fits(hash Hash) bool { return s != nil && s.Hash.equal(hash) }

func (s *storedKey) expired(now time.Time) bool {
	return s.ExpiresAt != nil && !now.Before(*s.ExpiresAt)
}

// OpenKeys returns the keys as this node last saw them.
func OpenKeys(cluster *kv.Store, registry *collection.Registry, clock *clock.Clock) (*Keys, error) {
	keys, err := collection.OpenMoving[storedKey](registry, store.KeyRing, store.Keys, maxKeys)
	if err != nil {
		return nil, err
	}
	return &Keys{
		Moving: keys, cluster: cluster, clock: clock, undelivered: undelivered{names: map[string]string{}},
		index: collection.DeriveMoved(keys, indexTokens), guesses: tokenGuessLimit{newBuckets[netip.Addr](maxLimitedClients)},
	}, nil
}

// Create makes a key and returns it with its token. The caller has checked that its team exists.
func (k *Keys) Create(ctx context.Context, caller Caller, name string, terms KeyTerms) (client.Key, error) {
	if err := caller.Require(ManageTeam, Target{Team: terms.Team}); err != nil {
		return client.Key{}, err
	}
	if err := k.checkNew(name, &terms); err != nil {
		return client.Key{}, err
	}
	key, err := k.issue(ctx, caller, name, func(stored *storedKey, exists bool) error {
		if exists && !k.undelivered.has(stored.Hash) {
			return nameTaken(name)
		}
		if k.InOneRegister() && k.Len() >= maxKeysAtLevel1 {
			return refusal.New(refusal.Conflict, "a cluster at level 1 has at most %d keys; rotate a revoked one", maxKeysAtLevel1)
		}
		stored.KeyTerms = terms
		return nil
	})
	switch {
	case err == nil, errors.Is(err, collection.ErrNotSpread): // a node that lacks a key asks for it
		return key, nil
	case store.OutcomeUnknown(err):
		k.undelivered.add(name, HashToken(key.Token))
	}
	return client.Key{}, err
}

func nameTaken(name string) error {
	return refusal.InField("name", refusal.New(refusal.Conflict,
		"the key %q exists or was revoked; choose another name, or rotate it to get a new token for the same links", name))
}

// checkNew refuses a bad name or terms, and gives a team's key its default role.
func (k *Keys) checkNew(name string, terms *KeyTerms) error {
	switch {
	case name == "" || len(name) > maxKeyNameBytes || strings.Trim(name, ".") == "" || strings.ContainsFunc(name, notInKeyName):
		return refusal.InField("name", refusal.BadInput("a key's name is 1 to %d ASCII letters, digits and . _ - @, and not dots alone", maxKeyNameBytes))
	case *terms == KeyTerms{}:
		return nil
	case terms.Team == "" && terms.Role != "":
		return refusal.InField("role", refusal.BadInput("a role is held in a team; name the key's team too"))
	case terms.TimedSignatures && k.signersAreFull():
		return refusal.InField("timedSignatures", tooManySigners())
	case terms.Team != "":
		terms.Role = cmp.Or(terms.Role, client.Editor)
	}
	return store.RequireLevel(k.cluster, store.Keys.Level, "a key with a team, an expiry or timed signatures")
}

func notInKeyName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-@", r)
}

// Rotate gives a key, revoked or not, a new token in place of its old one. expiry, if set, replaces the key's.
func (k *Keys) Rotate(ctx context.Context, caller Caller, name string, expiry client.Optional[*time.Time]) (client.Key, error) {
	if expiry.Value != nil {
		if err := store.RequireLevel(k.cluster, store.Keys.Level, "a key with an expiry"); err != nil {
			return client.Key{}, err
		}
	}
	key, err := k.issue(ctx, caller, name, func(stored *storedKey, exists bool) error {
		if err := requireManaged(caller, name, stored, exists); err != nil {
			return err
		}
		if stored.TimedSignatures && stored.RevokedAt != nil && k.signersAreFull() {
			return tooManySigners()
		}
		if expiry.Set {
			stored.ExpiresAt = expiry.Value
		}
		if stored.expired(k.clock.Now()) {
			return refusal.InField("expiresAt", refusal.New(refusal.Conflict, "the key %q has expired; give it a new expiresAt as you rotate it", name))
		}
		return nil
	})
	if err != nil {
		return client.Key{}, err
	}
	return key, nil
}

// issue gives a new token to the key that prepare allows. It returns the key even with an error, after which it may exist.
func (k *Keys) issue(ctx context.Context, caller Caller, name string, prepare func(stored *storedKey, exists bool) error) (client.Key, error) {
	// The name in the token finds the one hash to compare with.
	token := keyPrefix + name + "_" + rand.Text()
	hash := HashToken(token)
	var issued storedKey
	err := k.Update(ctx, name, func(stored *storedKey, exists bool) error {
		if !stored.fits(hash) { // or else an earlier round took effect
			if err := prepare(stored, exists); err != nil {
				return err
			}
			// Or a manager's key could escape its own expiry.
			if last := caller.expiresAt; last != nil && (stored.ExpiresAt == nil || stored.ExpiresAt.After(*last)) {
				return refusal.InField("expiresAt", refusal.New(refusal.Forbidden,
					"your key expires at %s, so it can only issue tokens that expire by then", last.Format(time.RFC3339)))
			}
			stored.setToken(token, k.thisSecond())
		}
		issued = *stored
		return nil
	})
	key := issued.view(name)
	key.Token = token
	return key, err
}

// Revoke stops a key's token. Its links go on redirecting.
func (k *Keys) Revoke(ctx context.Context, caller Caller, name string) error {
	return k.Update(ctx, name, func(stored *storedKey, exists bool) error {
		stored.revoke(k.thisSecond())
		return requireManaged(caller, name, stored, exists)
	})
}

// requireManaged answers for another team's key as for none.
func requireManaged(caller Caller, name string, stored *storedKey, exists bool) error {
	if !exists || !caller.May(ManageTeam, Target{Team: stored.Team}) {
		return refusal.New(refusal.NotFound, "there is no key named %s", refusal.Quoted(name))
	}
	return nil
}

// List returns the keys that the caller manages by name, without tokens.
func (k *Keys) List(ctx context.Context, caller Caller) ([]client.Key, error) {
	entries, err := k.Moving.List(ctx)
	list := []client.Key{}
	for _, entry := range entries {
		if caller.May(ManageTeam, Target{Team: entry.Record.Team}) {
			list = append(list, entry.Record.view(entry.Name))
		}
	}
	return list, err
}

// RevokeTeam revokes all of a team's keys.
func (k *Keys) RevokeTeam(ctx context.Context, team string) error {
	entries, err := k.Moving.List(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range slices.DeleteFunc(entries, func(entry collection.Entry[storedKey]) bool { return entry.Record.Team != team }) {
		names = append(names, entry.Name)
	}
	return k.UpdateAll(ctx, names, func(name string, stored *storedKey, exists bool) error {
		stored.revoke(k.thisSecond())
		return requireManaged(Caller{Principal: Admin}, name, stored, exists)
	})
}

// nameIn returns the name in a token that has keyPrefix.
func nameIn(token string) string {
	return strings.TrimPrefix(token[:strings.LastIndexByte(token, '_')], keyPrefix)
}

func (k *Keys) authenticate(ctx context.Context, name, token string) (Caller, error) {
	hash := HashToken(token)
	stored, err := k.Current(ctx, name)
	if err == nil && !stored.fits(hash) {
		stored, err = k.Newest(ctx, name) // the key may have been made on another node a moment ago
	}
	switch {
	case stored.fits(hash) && stored.RevokedAt != nil: // true however old the copy is
		return Caller{}, refusal.New(refusal.Unauthenticated, "the API key %q was revoked", name).WithCode(code.TokenRevoked)
	case err != nil:
		return Caller{}, CannotCheck(err)
	case !stored.fits(hash):
		return Caller{}, unknownToken()
	case stored.expired(k.clock.Now()):
		return Caller{}, refusal.New(refusal.Unauthenticated, "the API key %q expired at %s", name, stored.ExpiresAt.Format(time.RFC3339)).
			WithCode(code.TokenExpired)
	}
	return keyCaller(name, stored.KeyTerms), nil
}

func (k *Keys) thisSecond() time.Time { return k.clock.Now().Truncate(time.Second) }
