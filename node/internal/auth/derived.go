package auth

import (
	"crypto/sha256"
	"encoding/base32"
)

// DeriveManageToken is NewManageToken for a create that may be repeated: one secret always gives one token.
func DeriveManageToken(secret [sha256.Size]byte) (string, ManageHash) {
	const randomLength = 26 // as rand.Text
	token := managePrefix + base32.StdEncoding.EncodeToString(secret[:])[:randomLength]
	return token, ManageHash(HashToken(token))
}
