package links

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"google.golang.org/protobuf/encoding/protowire"
)

// A create with an idempotency key derives its link's ID and manage token from the key
// and the fields, so a repeat recognises the link and returns the same token, and no secret
// is stored. If the slug is generated, a register tells the repeat which slug was drawn.

const (
	// repeatsWithin is how long the register is kept.
	repeatsWithin = 24 * time.Hour

	maxIdempotencyKeyBytes = 255
	// Whoever guesses an anonymous caller's key and fields gets the manage token. This is 128 bits in base 64.
	minAnonymousKeyBytes = 22
)

// fingerprint is a secret that is the same for a create and its repeats.
type fingerprint [sha256.Size]byte

func newFingerprint(key string, l link.Link) fingerprint {
	return sha256.Sum256(append(protowire.AppendString(protowire.AppendString(nil, key), l.Slug), pointerKey(l)...))
}

// derive returns a value that says nothing of those for other purposes.
func (f fingerprint) derive(purpose string) [sha256.Size]byte {
	return sha256.Sum256(append([]byte(purpose), f[:]...))
}

func (s *Service) createIdempotent(ctx context.Context, caller auth.Caller, l link.Link, draft Draft) (created Created, err error) {
	switch size := len(draft.IdempotencyKey); {
	case size > maxIdempotencyKeyBytes:
		return created, refusal.BadInput("Idempotency-Key is over %d bytes", maxIdempotencyKeyBytes)
	case size < minAnonymousKeyBytes && !caller.HasToken():
		return created, refusal.BadInput("without a token, Idempotency-Key guards the link's manage token, "+
			"so it needs %d or more random characters, such as a UUID", minAnonymousKeyBytes)
	}
	request := newFingerprint(draft.IdempotencyKey, l)
	id := request.derive("id")
	l.ID = max(1, binary.BigEndian.Uint64(id[:]))
	var manageToken string
	if !caller.HasToken() {
		manageToken, l.ManageHash = auth.DeriveManageToken(request.derive("manage token"))
	}
	if l.Slug != "" {
		created, err = s.createCustom(ctx, caller, l, draft.KeepDeleted)
	} else {
		name := request.derive("register")
		created, err = s.createAtDrawnSlug(ctx, store.DrawnSlugs.Key(string(name[:16])), l)
	}
	if err == nil {
		// Since the first create, the link may have been claimed, or moved to a team that the caller is not in.
		if err := caller.WithManageToken(manageToken).Require(auth.ReadLink, created.Target()); err != nil {
			return Created{}, err
		}
		created.ManageToken = manageToken
	}
	return created, err
}

// createAtDrawnSlug agrees on a slug in the register at key before it stores the link, so racing repeats make one.
func (s *Service) createAtDrawnSlug(ctx context.Context, key string, l link.Link) (Created, error) {
	var drawn kv.Value
	for range maxDraws {
		slug, err := s.draw(l.Domain)
		if err != nil {
			return Created{}, err
		}
		if drawn, err = s.movePointer(ctx, key, drawn, store.WithExpiry(s.clock.Now().Add(repeatsWithin), []byte(slug))); err != nil {
			return Created{}, err
		}
		_, agreed := store.CutExpiry(drawn.Data)
		if len(agreed) == 0 {
			return Created{}, link.ErrCorrupt
		}
		l.Slug = string(agreed)
		// Never Claim: a repeat on another node may be storing this slug too.
		value, err := s.registers.Create(ctx, l.Key(), l.Encode())
		if !errors.Is(err, kv.ErrTaken) {
			l.Version = value.Version
			return Created{Link: l}, err
		}
		if holder, err := decode(l.Name, value); err != nil {
			return Created{}, err
		} else if holder.ID == l.ID {
			return repeated(holder)
		}
	}
	return Created{}, crowded()
}

// repeated answers a create whose link is stored already. A late repeat does not undo a delete.
func repeated(holder link.Link) (Created, error) {
	if holder.Deleted {
		return Created{}, Deleted()
	}
	return Created{Link: holder, Reused: true}, nil
}
