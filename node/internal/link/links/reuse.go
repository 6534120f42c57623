package links

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"google.golang.org/protobuf/encoding/protowire"
)

// Find-or-create keeps one pointer register for each owner, destination and set of
// options. Racers agree on the pointer first, and it holds the whole link, so a
// loser has stored nothing and anyone can finish the work of a winner that died.

const pointerFormat = 1

var errOutrun = errors.New("another request moved the pointer")

// Find returns the link that Create would reuse for a draft, or NotFound. It stores nothing.
func (s *Service) Find(ctx context.Context, caller auth.Caller, draft Draft) (link.Link, error) {
	wanted, err := s.Check(draft)
	if err != nil {
		return link.Link{}, err
	}
	assign(&wanted, caller, draft)
	if wanted.Team != "" {
		if err := caller.Require(auth.ReadTeam, wanted.Target()); err != nil {
			return link.Link{}, err
		}
	}
	pointer, err := s.registers.Read(ctx, pointerKey(wanted))
	if err != nil {
		return link.Link{}, err
	}
	if named, ok := decodePointer(wanted.Domain, pointer.Data); ok {
		value, err := s.registers.Read(ctx, named.Key())
		if found, ok := stillShared(named, value); ok || err != nil {
			return found, err
		}
	}
	return link.Link{}, refusal.New(refusal.NotFound, "find-or-create has made no link to this destination").WithCode(code.LinkNotFound)
}

func (s *Service) findOrCreate(ctx context.Context, wanted link.Link) (Created, error) {
	key := pointerKey(wanted)
	pointer, err := s.registers.Read(ctx, key)
	if err != nil {
		return Created{}, store.BeforeWrite(err)
	}
	for range maxDraws {
		found, ok, err := s.follow(ctx, wanted.Domain, pointer)
		if err != nil || ok {
			return Created{Link: found, Reused: found.ID != wanted.ID}, err
		}
		if wanted.Slug, err = s.draw(wanted.Domain); err != nil {
			return Created{}, err
		}
		if pointer, err = s.movePointer(ctx, key, pointer, encodePointer(wanted)); err != nil {
			return Created{}, err
		}
	}
	return Created{}, crowded()
}

// movePointer replaces the value that was seen, unless a racer has. It returns the winner's value.
func (s *Service) movePointer(ctx context.Context, key string, seen kv.Value, data []byte) (kv.Value, error) {
	pointer, err := s.registers.Update(ctx, key, func(current kv.Value) ([]byte, error) {
		if current.Version != seen.Version {
			return nil, errOutrun
		}
		return data, nil
	})
	if errors.Is(err, errOutrun) {
		return pointer, nil
	}
	return pointer, err
}

// follow returns the link that a pointer names, and stores it first if nobody has. It is
// not ok if the pointer is absent or unreadable, or the link has changed since.
func (s *Service) follow(ctx context.Context, domain string, pointer kv.Value) (l link.Link, ok bool, err error) {
	named, ok := decodePointer(domain, pointer.Data)
	if !ok {
		return l, false, nil
	}
	value, err := s.registers.Read(ctx, named.Key())
	if err == nil && value.Version == 0 {
		// Never Claim: several nodes may be finishing this one slug.
		value, err = s.registers.Create(ctx, named.Key(), named.Encode())
	}
	if err != nil && !errors.Is(err, kv.ErrTaken) {
		return l, false, err
	}
	l, ok = stillShared(named, value)
	return l, ok, nil
}

// stillShared reports whether value is the link that a pointer names, readable and unchanged.
// The expiry is part of the pointer's key, so a request never finds a link that it outlives.
func stillShared(named link.Link, value kv.Value) (link.Link, bool) {
	l, err := link.Decode(named.Name, value)
	return l, err == nil && l.ID == named.ID && l.Shared && !l.Deleted
}

// pointerKey hashes all that makes two requests for a link the same request.
func pointerKey(l link.Link) string {
	fields := []string{string(l.Owner), l.Destination, l.Title, l.ExpiresAt.Format(time.RFC3339Nano)}
	text := protowire.AppendVarint(nil, uint64(l.RedirectStatus))
	text = protowire.AppendVarint(text, protowire.EncodeBool(l.ForwardQuery))
	for _, field := range append(fields, slices.Sorted(slices.Values(l.Tags))...) {
		text = protowire.AppendString(text, field)
	}
	// The hash of what format 1 can hold must stay as the first release made it.
	if later := (link.Link{Options: l.Options}); later.Level() > 1 || l.Domain != "" {
		later.Tags = nil
		text = append(protowire.AppendString(append(text, 0), l.Domain), later.Encode()...)
	}
	sum := sha256.Sum256(text)
	return store.Pointers.Key(string(sum[:]))
}

func encodePointer(l link.Link) []byte {
	return append(protowire.AppendString([]byte{pointerFormat}, l.Slug), l.Encode()...)
}

// decodePointer is given the domain, which is part of a pointer's key.
func decodePointer(domain string, data []byte) (named link.Link, ok bool) {
	if len(data) == 0 || data[0] != pointerFormat {
		return named, false
	}
	slug, n := protowire.ConsumeString(data[1:])
	if n < 0 {
		return named, false
	}
	named, err := link.Decode(link.Name{Domain: domain, Slug: slug}, kv.Value{Data: data[1+n:]})
	return named, err == nil
}
