// Package auth says who is calling and what is theirs: tokens, API keys,
// client addresses and the rate limit. It knows nothing of routes.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"

	"github.com/slugring/slugring/node/internal/link"
)

// A token's prefix says what kind it is, to people and to secret scanners.
const (
	adminPrefix  = "sra_"
	keyPrefix    = "srk_"
	managePrefix = "srm_"
)

// Caller is who sent a request. The zero Caller is anonymous.
type Caller struct {
	Owner      link.Owner      // of the links that it creates
	manageHash link.ManageHash // of the manage token that it sent, which may be nobody's
}

// IsAdmin reports whether the caller sent the admin token.
func (c Caller) IsAdmin() bool { return c.Owner == link.Admin }

// HasToken reports whether the caller is the admin or an API key.
func (c Caller) HasToken() bool { return c.Owner != link.Anonymous }

// Owns reports whether the caller may read all of l and change it.
func (c Caller) Owns(l link.Link) bool {
	if c.HasToken() {
		return c.IsAdmin() || c.Owner == l.Owner
	}
	return l.ManageHash != link.ManageHash{} && subtle.ConstantTimeCompare(c.manageHash[:], l.ManageHash[:]) == 1
}

// Hash is what is stored of a token. Tokens are random, so a quick hash is enough.
type Hash []byte

// HashToken returns a token's hash.
func HashToken(token string) Hash {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func (h Hash) equal(other Hash) bool { return subtle.ConstantTimeCompare(h, other) == 1 }

// NewAdminToken returns a random admin token.
func NewAdminToken() string { return adminPrefix + rand.Text() }

// NewManageToken returns a random token for an anonymous link, and what the link keeps of it.
func NewManageToken() (string, link.ManageHash) {
	token := managePrefix + rand.Text()
	return token, link.ManageHash(HashToken(token))
}
