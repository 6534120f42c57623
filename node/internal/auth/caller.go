// Package auth says who is calling and what they may do: tokens, API keys, the
// permission function, client addresses and rate limits. It knows nothing of routes.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"slices"
	"strings"
	"time"
)

// A token's prefix says what kind it is, to people and to secret scanners.
const (
	adminPrefix  = "sra_"
	keyPrefix    = "srk_"
	managePrefix = "srm_"
)

// Principal names whom a caller acts as, and so who owns what it makes: Anonymous, Admin, an API key or a user. It is stored.
type Principal string

// The principals that are neither API keys nor users.
const (
	Anonymous Principal = ""
	Admin     Principal = "admin"
)

// KeyPrincipal returns the principal of the named API key.
func KeyPrincipal(name string) Principal { return Principal("key:" + name) }

// UserPrincipal returns the principal of the user with an e-mail address.
func UserPrincipal(email string) Principal { return Principal("user:" + email) }

// IsKey reports whether the principal is an API key.
func (p Principal) IsKey() bool { return strings.HasPrefix(string(p), "key:") }

// Email returns a user's address, or "" for any other principal.
func (p Principal) Email() string {
	if email, ok := strings.CutPrefix(string(p), "user:"); ok {
		return email
	}
	return ""
}

// ManageHash is the stored hash of a manage token.
type ManageHash [16]byte

// Caller is who sent a request. The zero Caller is anonymous. May says what it is allowed.
type Caller struct {
	Principal  Principal
	manageHash ManageHash // of the manage token that it sent, which may be nobody's
	adminUser  bool
	roles      map[string]Role // by team; shared, and never changed
	expiresAt  *time.Time      // of its key, if that has one
}

// UserCaller returns a user who has signed in.
func UserCaller(email string, admin bool, roles map[string]Role) Caller {
	return Caller{Principal: UserPrincipal(email), adminUser: admin, roles: roles}
}

func keyCaller(name string, terms KeyTerms) Caller {
	caller := Caller{Principal: KeyPrincipal(name), expiresAt: terms.ExpiresAt}
	if terms.Team != "" {
		caller.roles = map[string]Role{terms.Team: terms.Role}
	}
	return caller
}

// WithManageToken returns the caller as one that also holds an anonymous link's token.
func (c Caller) WithManageToken(token string) Caller {
	c.manageHash = ManageHash(HashToken(token))
	return c
}

// IsAdmin reports whether the caller sent the admin token, or is a user who is an admin.
func (c Caller) IsAdmin() bool { return c.Principal == Admin || c.adminUser }

// HasToken reports whether the caller is known: the admin, an API key or a user who has signed in.
func (c Caller) HasToken() bool { return c.Principal != Anonymous }

// Teams returns the teams that the caller has a role in, in order.
func (c Caller) Teams() []string { return slices.Sorted(maps.Keys(c.roles)) }

// Role returns the caller's role in a team, to show. May decides what follows from it.
func (c Caller) Role(team string) Role { return c.roles[team] }

// DefaultTeam returns the team of an API key that has one, which is where its links go.
func (c Caller) DefaultTeam() string {
	if c.Principal.IsKey() {
		for team := range c.roles {
			return team
		}
	}
	return ""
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
