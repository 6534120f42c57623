package auth

import (
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
)

// buckets is a bounded cache of token buckets. It is an interface because the compiler
// instantiates all of otter again in every package that can reach one of its types.
type buckets[Key comparable] interface {
	ComputeIfAbsent(key Key, create func() (bucket *rate.Limiter, cancel bool)) (*rate.Limiter, bool)
}

func newBuckets[Key comparable](most int) buckets[Key] {
	return otter.Must(&otter.Options[Key, *rate.Limiter]{MaximumSize: most})
}
