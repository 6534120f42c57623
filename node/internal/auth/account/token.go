package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"strings"

	"github.com/slugring/slugring/node/internal/auth"
)

const (
	invitationPrefix = "sri_"
	sessionPrefix    = "srs_"
)

// newToken returns a random token that names its user, whose record keeps the hash.
func newToken(prefix, email string) (string, auth.Hash) {
	token := prefix + base64.RawURLEncoding.EncodeToString([]byte(email)) + "_" + rand.Text()
	return token, auth.HashToken(token)
}

// emailIn returns the address that a token claims, or "".
func emailIn(prefix, token string) string {
	rest, ok := strings.CutPrefix(token, prefix)
	email, err := base64.RawURLEncoding.DecodeString(rest[:max(0, strings.LastIndexByte(rest, '_'))])
	if !ok || err != nil || len(email) > maxEmailBytes {
		return ""
	}
	return string(email)
}

func sameHash(a, b auth.Hash) bool { return subtle.ConstantTimeCompare(a, b) == 1 }
