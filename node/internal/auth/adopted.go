package auth

import (
	"context"
	"errors"
	"iter"
	"net/netip"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const (
	// The shortest is a signature of YOURLS up to 1.10.4.
	minAdoptedBytes, maxAdoptedBytes = 10, 256
	// maxSigners bounds the work of checking a timed signature, which names no key.
	maxSigners = 1000
)

// tokenIndex finds the keys that a request does not name.
type tokenIndex struct {
	adopted  map[string]string // names, by the hash of the token
	signers  []string          // the plain tokens
	hasShort bool
}

func indexTokens(all iter.Seq2[string, *storedKey]) tokenIndex {
	index, holders := tokenIndex{adopted: map[string]string{}}, map[string]*storedKey{}
	for name, key := range all {
		if key.PlainToken != "" {
			index.signers = append(index.signers, key.PlainToken)
		}
		if !key.Adopted {
			continue
		}
		index.hasShort = index.hasShort || key.Short && key.RevokedAt == nil
		// A revoked key's token may be adopted again. Of two keys that raced for one, every node must choose the same.
		hash, live := string(key.Hash), key.RevokedAt == nil
		if rival := holders[hash]; rival == nil || live && (rival.RevokedAt != nil || name < index.adopted[hash]) {
			holders[hash], index.adopted[hash] = key, name
		}
	}
	return index
}

func (k *Keys) signersAreFull() bool { return len(k.index.Get().signers) >= maxSigners }

func tooManySigners() error {
	return refusal.New(refusal.Conflict, "at most %d keys take timed signatures; revoke one, or make a key without them", maxSigners)
}

// Adopt makes a key whose token clients already hold. The same call may be repeated.
// It is for admins, since its refusals tell which tokens are in use.
func (k *Keys) Adopt(ctx context.Context, caller Caller, name string, terms KeyTerms, token string) (client.Key, error) {
	if err := caller.Require(Administer, Target{}); err != nil {
		return client.Key{}, err
	}
	if err := checkAdoptable(token); err != nil {
		return client.Key{}, refusal.InField("secret", err)
	}
	if err := store.RequireLevel(k.cluster, store.Keys.Level, "adopting a token"); err != nil {
		return client.Key{}, err
	}
	if err := k.checkNew(name, &terms); err != nil {
		return client.Key{}, err
	}
	hash := HashToken(token)
	if err := k.requireUnused(ctx, name, hash); err != nil {
		return client.Key{}, store.BeforeWrite(err)
	}
	var adopted storedKey
	err := k.Update(ctx, name, func(stored *storedKey, exists bool) error {
		repeated := stored.fits(hash) && stored.RevokedAt == nil && stored.equal(terms)
		if !repeated {
			if exists && !k.undelivered.has(stored.Hash) {
				return nameTaken(name)
			}
			stored.KeyTerms = terms
			stored.setToken(token, k.thisSecond())
			stored.Adopted, stored.Short = true, isShort(token)
		}
		adopted = *stored
		return nil
	})
	if err != nil && !errors.Is(err, collection.ErrNotSpread) {
		return client.Key{}, err
	}
	return adopted.view(name), nil
}

func checkAdoptable(token string) error {
	switch {
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return refusal.BadInput("a token is one word of printable ASCII; this one has a space, a second line or another character")
	case len(token) < minAdoptedBytes || len(token) > maxAdoptedBytes:
		return refusal.BadInput("a token has %d to %d characters, and this one has %d", minAdoptedBytes, maxAdoptedBytes, len(token))
	case strings.HasPrefix(token, adminPrefix), strings.HasPrefix(token, keyPrefix), strings.HasPrefix(token, managePrefix):
		return refusal.BadInput("this token has the prefix of slugring's own; only another service's can be adopted")
	}
	return nil
}

func (k *Keys) requireUnused(ctx context.Context, name string, hash Hash) error {
	entries, err := k.Moving.List(ctx)
	for _, entry := range entries {
		if entry.Name != name && entry.Record.fits(hash) && entry.Record.RevokedAt == nil {
			return refusal.InField("secret", refusal.New(refusal.Conflict, "the key %q has this token; revoke it first", entry.Name))
		}
	}
	return err
}

// authenticateAdopted takes a token that has none of our prefixes.
func (k *Keys) authenticateAdopted(ctx context.Context, token string, from netip.Addr) (Caller, error) {
	index, err := k.index.Current(ctx)
	if err != nil {
		return Caller{}, CannotCheck(err)
	}
	var name string
	if err := k.guesses.try(from, index.hasShort && isShort(token), func() bool {
		name = index.adopted[string(HashToken(token))]
		return name != ""
	}); err != nil {
		return Caller{}, err
	}
	if name == "" {
		return Caller{}, unknownToken()
	}
	return k.authenticate(ctx, name, token)
}

// AuthenticateSigner returns the key whose token made a timed signature. Only keys with TimedSignatures are tried.
func (k *Keys) AuthenticateSigner(ctx context.Context, from netip.Addr, signedWith func(token string) bool) (Caller, error) {
	index, err := k.index.Current(ctx)
	if err != nil {
		return Caller{}, CannotCheck(err)
	}
	var signer string
	if err := k.guesses.try(from, index.hasShort, func() bool {
		for _, token := range index.signers {
			if signedWith(token) {
				signer = token
			}
		}
		return signer != ""
	}); err != nil {
		return Caller{}, err
	}
	switch {
	case signer == "":
		return Caller{}, refusal.New(refusal.Unauthenticated, "no key that takes timed signatures made this one").WithCode(code.TokenUnknown)
	case strings.HasPrefix(signer, keyPrefix):
		return k.authenticate(ctx, nameIn(signer), signer)
	}
	return k.authenticate(ctx, index.adopted[string(HashToken(signer))], signer)
}
