package links

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/access"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/problem"
	"google.golang.org/protobuf/encoding/protowire"
)

// Find-or-create keeps one pointer register for each owner, destination and set of
// options. Racers agree on the pointer first, and it holds the whole link, so a
// loser has stored nothing and anyone can finish the work of a winner that died.

const (
	pointerPrefix = "p"
	pointerFormat = 1
)

var errOutrun = errors.New("another request moved the pointer")

// Find returns the link that Create would reuse for a draft, or a 404.
func (s *Service) Find(ctx context.Context, caller access.Caller, draft Draft) (link.Link, error) {
	wanted, err := s.Check(draft)
	if err != nil {
		return link.Link{}, err
	}
	wanted.Owner = ownerFor(caller, draft)
	pointer, err := s.store.Read(ctx, pointerKey(wanted))
	if err != nil {
		return link.Link{}, err
	}
	found, ok, err := s.follow(ctx, pointer)
	if err == nil && !ok {
		err = problem.New(http.StatusNotFound, "find-or-create has made no link to this destination")
	}
	return found, err
}

func (s *Service) findOrCreate(ctx context.Context, wanted link.Link) (Created, error) {
	key := pointerKey(wanted)
	pointer, err := s.store.Read(ctx, key)
	if err != nil {
		return Created{}, err
	}
	for range maxDraws {
		found, ok, err := s.follow(ctx, pointer)
		if err != nil || ok {
			return Created{Link: found, Reused: found.ID != wanted.ID}, err
		}
		if wanted.Slug, err = s.draw(); err != nil {
			return Created{}, err
		}
		seen := pointer.Version
		pointer, err = s.store.Update(ctx, key, func(current kv.Value) ([]byte, error) {
			if current.Version != seen {
				return nil, errOutrun
			}
			return encodePointer(wanted), nil
		})
		if err != nil && !errors.Is(err, errOutrun) {
			return Created{}, err
		}
	}
	return Created{}, crowded()
}

// follow returns the link that a pointer names, and stores it first if nobody
// has. It is not ok if there is no pointer, or the link has changed since.
func (s *Service) follow(ctx context.Context, pointer kv.Value) (l link.Link, ok bool, err error) {
	if pointer.Version == 0 {
		return l, false, nil
	}
	named, err := decodePointer(pointer.Data)
	if err != nil {
		return l, false, err
	}
	value, err := s.store.Read(ctx, link.Key(named.Slug))
	if err == nil && value.Version == 0 {
		// Never Claim: several nodes may be finishing this one slug.
		value, err = s.store.Create(ctx, link.Key(named.Slug), named.Encode())
	}
	if err != nil && !errors.Is(err, kv.ErrTaken) {
		return l, false, err
	}
	// The expiry is part of the pointer's key, so a request never finds a link that it outlives.
	l, err = link.Decode(named.Slug, value)
	return l, err == nil && l.ID == named.ID && l.Shared, err
}

// pointerKey hashes all that makes two requests for a link the same request.
func pointerKey(l link.Link) string {
	fields := []string{string(l.Owner), l.Destination, l.Title, l.ExpiresAt.Format(time.RFC3339Nano)}
	text := protowire.AppendVarint(nil, uint64(l.RedirectStatus))
	text = protowire.AppendVarint(text, protowire.EncodeBool(l.ForwardQuery))
	for _, field := range append(fields, slices.Sorted(slices.Values(l.Tags))...) {
		text = protowire.AppendString(text, field)
	}
	sum := sha256.Sum256(text)
	return pointerPrefix + string(sum[:])
}

func encodePointer(l link.Link) []byte {
	return append(protowire.AppendString([]byte{pointerFormat}, l.Slug), l.Encode()...)
}

func decodePointer(data []byte) (link.Link, error) {
	if len(data) == 0 || data[0] != pointerFormat {
		return link.Link{}, link.ErrCorrupt
	}
	slug, n := protowire.ConsumeString(data[1:])
	if n < 0 {
		return link.Link{}, link.ErrCorrupt
	}
	return link.Decode(slug, kv.Value{Data: data[1+n:]})
}
