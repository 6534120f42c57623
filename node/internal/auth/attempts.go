package auth

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const maxLimitedSubjects = 50_000

// An attempt's question is one of these bytes, and the subject's hash. Its answer is how long to wait.
const (
	takeAttempt   = 't'
	refundAttempt = 'r'
)

type subjectHash [16]byte

// Attempts limits guesses at a secret, for the whole cluster: a subject's are counted in the memory of
// one node, the first that answers among its hash's replicas. If none does, this node counts by itself.
type Attempts struct {
	cluster *kv.Store
	kind    string
	burst   int
	every   time.Duration
	buckets buckets[subjectHash]
}

// NewAttempts allows each subject a burst of attempts, and then one more every so often. name is the same on all nodes.
func NewAttempts(cluster *kv.Store, name string, burst int, every time.Duration) *Attempts {
	a := &Attempts{
		cluster: cluster, kind: "attempts/" + name, burst: burst, every: every,
		buckets: newBuckets[subjectHash](maxLimitedSubjects),
	}
	cluster.Handle(a.kind, func(_ context.Context, question []byte) ([]byte, error) {
		if len(question) != 1+len(subjectHash{}) {
			return nil, errors.New("the question is damaged")
		}
		return binary.AppendVarint(nil, int64(a.count(question[0], subjectHash(question[1:])))), nil
	})
	return a
}

// Take uses one of a subject's attempts, or returns a TooMany refusal. Call it before the
// guess is checked, so that guesses in parallel cannot pass the limit.
func (a *Attempts) Take(ctx context.Context, subject string) error {
	wait := a.ask(ctx, takeAttempt, subject)
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	return refusal.New(refusal.TooMany, "too many wrong passwords; wait %d s", seconds).
		WithCode(code.SignInLimited).WithValues(code.Values{Seconds: seconds})
}

// Refund gives back an attempt that was right, or was never checked.
func (a *Attempts) Refund(ctx context.Context, subject string) { a.ask(ctx, refundAttempt, subject) }

func (a *Attempts) ask(ctx context.Context, verb byte, subject string) (wait time.Duration) {
	sum := sha256.Sum256([]byte(subject))
	hash := subjectHash(sum[:])
	// A caller that hangs up must not move the count to this node.
	answer, err := a.cluster.AskReplica(context.WithoutCancel(ctx), string(hash[:]), kv.Question{Kind: a.kind, Body: append([]byte{verb}, hash[:]...)})
	if err != nil {
		return a.count(verb, hash)
	}
	nanoseconds, _ := binary.Varint(answer)
	return time.Duration(nanoseconds)
}

func (a *Attempts) count(verb byte, subject subjectHash) (wait time.Duration) {
	bucket, _ := a.buckets.ComputeIfAbsent(subject, func() (*rate.Limiter, bool) { return rate.NewLimiter(rate.Every(a.every), a.burst), false })
	if verb == refundAttempt {
		bucket.AllowN(time.Now(), -1) // the bucket holds no more than its burst
		return 0
	}
	return take(bucket, time.Now())
}
