package visitor

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/dchest/siphash"
	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/auth"
)

// Identifier tells visitors apart without keeping their addresses. It is safe for concurrent use.
type Identifier struct {
	Proxies auth.Proxies
	key     atomic.Pointer[[2]uint64]
}

// SetSecret derives the key from a secret that all nodes of a cluster have, and no backup.
func (i *Identifier) SetSecret(secret []byte) {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("unique visitors"))
	key := mac.Sum(nil)
	i.key.Store(&[2]uint64{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])})
}

// Identify returns a keyed hash of the client's address and User-Agent, or 0 before SetSecret.
func (i *Identifier) Identify(request *fasthttp.RequestCtx) uint32 {
	key := i.key.Load()
	if key == nil {
		return 0
	}
	client, _ := i.Proxies.Client(request)
	address := client.As16()
	if client.Is6() {
		clear(address[8:]) // a device draws new addresses from its /64 all the time
	}
	var message [24]byte
	copy(message[:], address[:])
	binary.BigEndian.PutUint64(message[16:], xxhash.Sum64(request.Request.Header.UserAgent()))
	return max(1, uint32(siphash.Hash(key[0], key[1], message[:])))
}
