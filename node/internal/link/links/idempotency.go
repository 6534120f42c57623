package links

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"google.golang.org/protobuf/encoding/protowire"
)

// A request with an idempotency key first agrees, in one register, on its body and on a slug for each link that
// needs one. Each link's ID and manage token follow from that register and the key, which is not stored. So any
// repeat, on any node, recognises the links that are there and makes those that are missing.

const (
	// repeatsWithin is how long the register is kept.
	repeatsWithin = 24 * time.Hour

	maxIdempotencyKeyBytes = 255
	// Whoever guesses an anonymous caller's key and body gets the manage token. This is 128 bits in base 64.
	minAnonymousKeyBytes = 22
)

// Idempotency is what makes a request safe to repeat. With no Key it is not.
type Idempotency struct {
	Key  string
	Body []byte // what a repeat must have too
	// PerBody makes another body another request, and no error. It is for a form, which a user may change and send again.
	PerBody bool
}

// secret is the same for a request and its repeats, and is never stored.
type secret [sha256.Size]byte

// derive returns a value that says nothing of s, or of the values for other purposes.
func (s secret) derive(purpose string, detail []byte) secret {
	return sha256.Sum256(append(protowire.AppendString(s[:], purpose), detail...))
}

func (s secret) registerKey() string {
	name := s.derive("register", nil)
	return store.Repeats.Key(string(name[:16]))
}

func (once Idempotency) secret(caller auth.Caller) (s secret, err error) {
	switch size := len(once.Key); {
	case size > maxIdempotencyKeyBytes:
		return s, refusal.BadInput("Idempotency-Key is over %d bytes", maxIdempotencyKeyBytes)
	case size < minAnonymousKeyBytes && !caller.HasToken():
		return s, refusal.BadInput("without a token, Idempotency-Key guards the link's manage token, "+
			"so it needs %d or more random characters, such as a UUID", minAnonymousKeyBytes)
	}
	if s = s.derive(string(caller.Principal), []byte(once.Key)); once.PerBody {
		s = s.derive("form", once.Body)
	}
	return s, nil
}

// agreement is the register of a request.
type agreement struct {
	body  [16]byte // a hash
	nonce [16]byte // so that the key makes new links once the register has expired
	slugs []string // one for each draft, which is empty unless it is to be generated
}

func (a agreement) encode() []byte {
	data := append(a.body[:], a.nonce[:]...)
	for _, slug := range a.slugs {
		data = protowire.AppendString(data, slug)
	}
	return data
}

func decodeAgreement(data []byte) (a agreement, err error) {
	data = data[copy(a.body[:], data):]
	data = data[copy(a.nonce[:], data):]
	for len(data) > 0 {
		slug, size := protowire.ConsumeString(data)
		if size < 0 {
			return a, link.ErrCorrupt
		}
		a.slugs, data = append(a.slugs, slug), data[size:]
	}
	return a, nil
}

// ticket is one draft's part of an agreement.
type ticket struct {
	secret secret
	slug   string // the generated one
	first  bool   // this request wrote the agreement, and so drew the slug
}

func (t *ticket) id() uint64 {
	id := t.secret.derive("id", nil)
	return max(1, binary.BigEndian.Uint64(id[:]))
}

// Agree prepares the drafts of one request, so that Create makes each once however often the request is repeated.
// A draft may be nil, for a link that was refused. It stores no link, and refuses a key that came with another body.
func (s *Service) Agree(ctx context.Context, caller auth.Caller, once Idempotency, drafts []*Draft) error {
	request, err := once.secret(caller)
	if err != nil {
		return err
	}
	offer, err := s.offer(request.derive("body", once.Body), drafts)
	if err != nil {
		return err
	}
	now := s.median.Now(ctx)
	value, err := s.registers.Update(ctx, request.registerKey(), func(current kv.Value) ([]byte, error) {
		// At level 1 nothing is dropped, so an expired register may still be there.
		if expiry, _ := store.CutExpiry(current.Data); now.Before(expiry) {
			return nil, errOutrun
		}
		return store.WithExpiry(now.Add(repeatsWithin), offer.encode()), nil
	})
	if err != nil && !errors.Is(err, errOutrun) {
		return err
	}
	_, data := store.CutExpiry(value.Data)
	agreed, err := decodeAgreement(data)
	if err != nil {
		return err
	}
	if agreed.body != offer.body || len(agreed.slugs) != len(drafts) {
		return refusal.New(refusal.Mismatched, "this Idempotency-Key came with another body in the last 24 hours; "+
			"send that body again, or use a new key").WithCode(code.IdempotencyKeyReused)
	}
	for i, draft := range drafts {
		if draft != nil && !draft.Reuse {
			draft.ticket = &ticket{request.derive("link", binary.AppendUvarint(agreed.nonce[:], uint64(i))), agreed.slugs[i], agreed.nonce == offer.nonce}
		}
	}
	return nil
}

func (s *Service) offer(body secret, drafts []*Draft) (a agreement, err error) {
	a = agreement{body: [16]byte(body[:]), slugs: make([]string, len(drafts))}
	rand.Read(a.nonce[:])
	for i, draft := range drafts {
		if draft != nil && !draft.Reuse && !draft.hasSlug() {
			if a.slugs[i], err = s.draw(draft.Domain); err != nil {
				return a, err
			}
		}
	}
	return a, nil
}

// CreateOnce is Create for a request that may have an idempotency key. Input that is refused does not use up the key.
func (s *Service) CreateOnce(ctx context.Context, caller auth.Caller, once Idempotency, draft Draft) (Created, error) {
	if once.Key == "" {
		return s.Create(ctx, caller, draft)
	}
	request, err := once.secret(caller)
	if err != nil {
		return Created{}, err
	}
	if _, invalid := s.Check(draft); invalid != nil {
		// It may have been valid when it first came, as before its expiry.
		if agreed, err := s.registers.Read(ctx, request.registerKey()); err != nil || agreed.Version == 0 {
			return Created{}, invalid
		}
	}
	if err := s.Agree(ctx, caller, once, []*Draft{&draft}); err != nil {
		return Created{}, err
	}
	return s.Create(ctx, caller, draft)
}

// madeBefore returns the link that an earlier request with the draft's ticket stored. It only reads, so repeats do not compete for rounds.
func (s *Service) madeBefore(ctx context.Context, caller auth.Caller, draft Draft) (_ Created, found bool, err error) {
	if draft.ticket == nil || draft.ticket.first {
		return Created{}, false, nil
	}
	if !draft.hasSlug() {
		draft.Slug = draft.ticket.slug
	}
	name, invalid := s.StoredName(draft.Name)
	if invalid != nil {
		return Created{}, false, nil //nolint:nilerr // Check refuses it
	}
	value, err := s.registers.Read(ctx, name.Key())
	if err != nil {
		return Created{}, false, err
	}
	holder, err := link.Decode(name, value)
	if err != nil || holder.ID != draft.ticket.id() {
		return Created{}, false, nil //nolint:nilerr // the slug is free or another link's, which the create finds out
	}
	created, err := repeated(holder)
	if err != nil {
		return Created{}, true, err
	}
	if !caller.HasToken() {
		created.ManageToken, _ = draft.newManageToken()
	}
	// Since the first create, the link may have been claimed, or moved to a team that the caller is not in.
	if err := caller.WithManageToken(created.ManageToken).Require(auth.ReadLink, holder.Target()); err != nil {
		return Created{}, true, err
	}
	return created, true, nil
}

func (d Draft) newManageToken() (string, auth.ManageHash) {
	if d.ticket == nil {
		return auth.NewManageToken()
	}
	return auth.DeriveManageToken(d.ticket.secret.derive("manage token", nil))
}

// createAtAgreedSlug stores a link under its ticket's slug. If a custom slug has taken that, the repeats agree on another in a register of the link's own.
func (s *Service) createAtAgreedSlug(ctx context.Context, who claimant, t *ticket, l link.Link) (Created, error) {
	// Only the request that drew a slug may Claim it, and a repeat's Create may race with that.
	put := s.registers.Create
	if t.first {
		put = s.registers.Claim
	}
	var drawn kv.Value
	l.Slug = t.slug
	for range maxDraws {
		if l.Slug != "" {
			value, err := s.put(ctx, who, l, put)
			if !errors.Is(err, kv.ErrTaken) {
				l.Version = value.Version
				return Created{Link: l}, err
			}
			if holder, err := link.Decode(l.Name, value); err == nil && holder.ID == l.ID {
				return repeated(holder)
			}
		}
		slug, err := s.draw(l.Domain)
		if err != nil {
			return Created{}, err
		}
		if drawn, err = s.movePointer(ctx, t.secret.registerKey(), drawn, store.WithExpiry(s.median.Now(ctx).Add(repeatsWithin), []byte(slug))); err != nil {
			return Created{}, err
		}
		_, agreed := store.CutExpiry(drawn.Data)
		l.Slug, put = string(agreed), s.registers.Create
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
