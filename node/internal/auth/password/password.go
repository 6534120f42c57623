// Package password hashes passwords with argon2id, within a bound on memory and processor time. It imports only refusal.
package password

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// OWASP's first choice of costs for a server with little memory.
	memoryKiB, passes   = 19 << 10, 2
	saltBytes, keyBytes = 16, 32
	// A stored hash may come from a backup, so its costs have limits too.
	maxMemoryKiB, maxPasses = 64 << 10, 8

	maxAtOnce  = 4
	maxWaiting = 64
	maxWait    = 5 * time.Second

	// The PHC string format, which other programs read too.
	costsFormat = "$argon2id$v=19$m=%d,t=%d,p=1$"
)

var errUnreadable = errors.New("the stored password hash has a format that this version cannot read")

// Hasher is a node's bound on hashing. It hashes on half of the processors, up to four, and each
// rests as long as it has worked. A flood then takes a quarter of the node, and 76 MiB at most.
type Hasher struct {
	working, waiting chan struct{}
}

// NewHasher returns a hasher. A node has one.
func NewHasher() *Hasher {
	atOnce := min(max(1, runtime.GOMAXPROCS(0)/2), maxAtOnce)
	return &Hasher{working: make(chan struct{}, atOnce), waiting: make(chan struct{}, maxWaiting)}
}

// Hash returns what to store of a password. Past the bound it returns an Unavailable refusal.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	key, err := h.derive(ctx, password, salt, memoryKiB, passes)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(costsFormat+"%s$%s", memoryKiB, passes, encode(salt), encode(key)), nil
}

// Verify reports whether Hash made hash of this password. No password fits an
// empty hash, but the answer takes as long, so that its time does not tell who has one.
func (h *Hasher) Verify(ctx context.Context, hash, password string) (bool, error) {
	if hash == "" {
		_, err := h.Hash(ctx, password)
		return false, err
	}
	var memory, rounds uint32
	var rest string
	_, err := fmt.Sscanf(hash, costsFormat+"%s", &memory, &rounds, &rest)
	saltText, keyText, _ := strings.Cut(rest, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(saltText)
	want, keyErr := base64.RawStdEncoding.DecodeString(keyText)
	if errors.Join(err, saltErr, keyErr) != nil || memory > maxMemoryKiB || rounds < 1 || rounds > maxPasses {
		return false, errUnreadable
	}
	got, err := h.derive(ctx, password, salt, memory, rounds)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}

func (h *Hasher) derive(ctx context.Context, password string, salt []byte, memory, rounds uint32) ([]byte, error) {
	if err := h.acquire(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	defer func() { time.AfterFunc(time.Since(began), func() { <-h.working }) }()
	// Keyboards differ in how they compose a letter such as ü.
	return argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, rounds, memory, 1, keyBytes), nil
}

func (h *Hasher) acquire(ctx context.Context) error {
	select {
	case h.waiting <- struct{}{}:
		defer func() { <-h.waiting }()
	default:
		return busy()
	}
	select {
	case h.working <- struct{}{}:
		return nil
	case <-time.After(maxWait):
		return busy()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func busy() error {
	return refusal.New(refusal.Unavailable, "this node is checking too many passwords, and did not check this one; try again").WithCode(code.NodeBusy)
}
