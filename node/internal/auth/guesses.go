package auth

import (
	"math"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// safeTokenBytes is 96 bits in hexadecimal digits.
	safeTokenBytes = 24
	// An address may send a node tokenGuesses wrong short tokens, and then one each tokenGuessEvery.
	tokenGuesses, tokenGuessEvery = 30, 10 * time.Second
)

// isShort reports whether a token could be guessed if nothing limited the guesses.
func isShort(token string) bool { return len(token) < safeTokenBytes }

// tokenGuessLimit counts on each node, unlike Attempts, so that a request with a good token makes no peer call.
type tokenGuessLimit struct{ buckets buckets[netip.Addr] }

// try runs a quick check, unless it is limited and the address has no guess left. Only a wrong guess counts.
func (l tokenGuessLimit) try(from netip.Addr, limited bool, check func() (right bool)) error {
	if !limited {
		check()
		return nil
	}
	bucket, _ := l.buckets.ComputeIfAbsent(subscriber(from), func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Every(tokenGuessEvery), tokenGuesses), false
	})
	if left := bucket.Tokens(); left < 1 {
		seconds := int(math.Ceil((1 - left) * tokenGuessEvery.Seconds()))
		return refusal.New(refusal.TooMany, "too many wrong tokens from this address; wait %d s", seconds).
			WithCode(code.SignInLimited).WithValues(code.Values{Seconds: seconds})
	}
	if !check() {
		bucket.Reserve() // which can go into debt, so guesses that passed together are all paid for
	}
	return nil
}
