package auth

import (
	"net/netip"
	"time"

	"golang.org/x/time/rate"
)

const maxLimitedClients = 50_000

// Limiter gives each client address a number of requests a minute, which it may take all at once.
type Limiter struct {
	perMinute int
	buckets   buckets[netip.Addr]
}

// NewLimiter returns a limiter. With perMinute 0 it allows everything.
func NewLimiter(perMinute int) *Limiter {
	return &Limiter{perMinute, newBuckets[netip.Addr](maxLimitedClients)}
}

// Take uses one of the client's requests and returns 0, or returns how long until it has one.
func (l *Limiter) Take(client netip.Addr, now time.Time) (wait time.Duration) {
	if l.perMinute == 0 {
		return 0
	}
	bucket, _ := l.buckets.ComputeIfAbsent(subscriber(client), func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute), false
	})
	return take(bucket, now)
}

// subscriber returns the address that a limit counts by. One subscriber has a whole /64.
func subscriber(client netip.Addr) netip.Addr {
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return client
}

func take(bucket *rate.Limiter, now time.Time) (wait time.Duration) {
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(time.Millisecond, time.Duration((1-bucket.TokensAt(now))/float64(bucket.Limit())*float64(time.Second)))
}
