// Package keyspace says which slug comes next, with no coordinator. Each node
// counts in a lane of its own, and a keyed permutation turns its numbers into
// slugs that neither collide nor hint at one another. It does no I/O and
// imports only the standard library.
package keyspace

import "fmt"

// Alphabet names the characters that slugs are written in.
type Alphabet string

const (
	// Base62 is the ASCII digits and letters.
	Base62 Alphabet = "base62"
	// Base57 leaves out 0 O 1 I l, which are easily misread.
	Base57 Alphabet = "base57"
)

// digits returns the alphabet in the order of its values. The order is a stored
// format: another would issue slugs that a cluster has used already.
func (a Alphabet) digits() (string, error) {
	switch a {
	case Base62:
		return "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", nil
	case Base57:
		return "23456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz", nil
	}
	return "", fmt.Errorf("unknown alphabet %q: use %s or %s", string(a), Base62, Base57)
}

// spell fills text with number, most significant digit first.
func spell(text []byte, number uint64, digits string) {
	radix := uint64(len(digits))
	for i := len(text) - 1; i >= 0; i-- {
		text[i] = digits[number%radix]
		number /= radix
	}
}

func power(base uint64, exponent int) uint64 {
	result := uint64(1)
	for range exponent {
		result *= base
	}
	return result
}
