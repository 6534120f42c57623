package peer

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"slices"
)

// protocol is the version that peers agree on in the TLS handshake. A later
// release offers its own and this one, and speaks the newest that both know.
const protocol = "slugring/1"

// stretching slows the guessing of a weak secret from a captured packet.
const stretching = 100_000

var errWrongSecret = errors.New("the peer has a different --cluster-secret")

// Keys are all that is derived from the cluster secrets.
type Keys struct {
	Gossip [][]byte
	TLS    *tls.Config // for both ends
}

// DeriveKeys uses the first secret and accepts them all, so that a cluster can change its secret node by node.
func DeriveKeys(secrets []string) (Keys, error) {
	var keys Keys
	var signers []ed25519.PrivateKey
	for _, secret := range secrets {
		root, err := pbkdf2.Key(sha256.New, secret, []byte("slugring cluster secret"), stretching, 32)
		if err != nil {
			return Keys{}, err
		}
		both, err := hkdf.Expand(sha256.New, root, "gossip key, then TLS seed", 32+ed25519.SeedSize)
		if err != nil {
			return Keys{}, err
		}
		keys.Gossip = append(keys.Gossip, both[:32])
		signers = append(signers, ed25519.NewKeyFromSeed(both[32:]))
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, signers[0].Public(), signers[0])
	if err != nil {
		return Keys{}, err
	}
	keys.TLS = &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{protocol},
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: signers[0]}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// There is no chain or name to check, and no date that a wrong clock could
		// fail. The handshake proves that the peer holds the key that is pinned below.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			presented, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
			if !slices.ContainsFunc(signers, func(signer ed25519.PrivateKey) bool { return presented.Equal(signer.Public()) }) {
				return errWrongSecret
			}
			return nil
		},
	}
	return keys, nil
}
