// Package auth says who is calling and what is theirs: tokens, API keys,
// client addresses and the rate limit. It knows nothing of routes.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
)

// A token's prefix says what kind it is, to people and to secret scanners.
const (
	adminPrefix  = "sra_"
	keyPrefix    = "srk_"
	managePrefix = "srm_"
)

// Principal names whom a caller acts as, and so who owns what it makes: Anonymous, Admin or an API key. It is stored.
type Principal string

// The principals that are not API keys.
const (
	Anonymous Principal = ""
	Admin     Principal = "admin"
)

// KeyPrincipal returns the principal of the named API key.
func KeyPrincipal(name string) Principal { return Principal("key:" + name) }

// ManageHash is the stored hash of a manage token.
type ManageHash [16]byte

// Caller is who sent a request. The zero Caller is anonymous.
type Caller struct {
	Principal  Principal
	manageHash ManageHash // of the manage token that it sent, which may be nobody's
}

// IsAdmin reports whether the caller sent the admin token.
func (c Caller) IsAdmin() bool { return c.Principal == Admin }

// HasToken reports whether the caller is the admin or an API key.
func (c Caller) HasToken() bool { return c.Principal != Anonymous }

// Owns reports whether the caller may read and change all of what has this owner and manage hash.
func (c Caller) Owns(owner Principal, manage ManageHash) bool {
	if c.HasToken() {
		return c.IsAdmin() || c.Principal == owner
	}
	return manage != ManageHash{} && subtle.ConstantTimeCompare(c.manageHash[:], manage[:]) == 1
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
func NewManageToken() (string, ManageHash) {
	token := managePrefix + rand.Text()
	return token, ManageHash(HashToken(token))
}
