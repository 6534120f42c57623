package yourls

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"hash"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

// signatureLifetime is how far a timed signature's timestamp may be from now, either way.
const signatureLifetime = 12 * time.Hour

// unixSeconds admits only digits, so that a signature of token + timestamp is not open to length extension.
var unixSeconds = regexp.MustCompile(`^(\d{1,12})(\.\d{1,9})?$`)

// hashesBySize tells a signature's hash by its length, since the default changed from MD5 to SHA-256 in YOURLS 1.10.5.
var hashesBySize = map[int]func() hash.Hash{
	md5.Size: md5.New, sha1.Size: sha1.New, sha256.Size: sha256.New, sha512.Size384: sha512.New384, sha512.Size: sha512.New,
}

func (s *Services) authenticate(r *route.Request) (auth.Caller, error) {
	given, err := readForm(r.HTTP)
	if err != nil {
		return auth.Caller{}, err
	}
	token := given.get("signature")
	switch username := given.get("username"); {
	case token != "" && given.get("timestamp") != "":
		return s.authenticateTimed(r, token, given.get("timestamp"))
	case token != "":
	case strings.Contains(username, "@"):
		caller, err := s.Accounts.AuthenticatePassword(r.Context(), client.Credentials{Email: username, Password: given.exact("password")}, r.Browser())
		if refusal.Is(err, refusal.Invalid) {
			err = notLoggedIn("the username is not an e-mail address")
		}
		return caller, err
	case username != "":
		token = given.get("password")
	}
	if token == "" {
		return auth.Caller{}, notLoggedIn("send an API key as signature, or a username and a password")
	}
	return s.Tokens.Authenticate(r.Context(), []byte("Bearer "+token), r.Address())
}

func (s *Services) authenticateTimed(r *route.Request, signature, timestamp string) (auth.Caller, error) {
	found := unixSeconds.FindStringSubmatch(timestamp)
	if found == nil {
		return auth.Caller{}, notLoggedIn("the timestamp is not a number of seconds since 1970")
	}
	seconds, _ := strconv.ParseInt(found[1], 10, 64) // 12 digits fit
	if s.Clock.Now().Sub(time.Unix(seconds, 0)).Abs() > signatureLifetime {
		return auth.Caller{}, notLoggedIn("the timestamp is more than 12 hours from this node's time")
	}
	sum, err := hex.DecodeString(signature)
	if err != nil || hashesBySize[len(sum)] == nil {
		return auth.Caller{}, notLoggedIn("with a timestamp, the signature is the MD5, SHA-1 or SHA-2 hash of timestamp + token, in hexadecimal")
	}
	digest := hashesBySize[len(sum)]()
	gives := func(text string) bool {
		digest.Reset()
		digest.Write([]byte(text))
		return subtle.ConstantTimeCompare(digest.Sum(nil), sum) == 1
	}
	return s.Keys.AuthenticateSigner(r.Context(), r.Address(), func(token string) bool { return gives(timestamp+token) || gives(token+timestamp) })
}

func notLoggedIn(cause string) error {
	return refusal.New(refusal.Unauthenticated, "%s", cause).WithCode(code.TokenUnknown)
}
