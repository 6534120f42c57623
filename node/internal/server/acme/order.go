package acme

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	protocol "golang.org/x/crypto/acme"
)

func newKey() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // the system's generator does not fail
	return key
}

// account returns a client with the cluster's one account at the authority.
func (m *Manager) account(ctx context.Context) (*protocol.Client, error) {
	offered, _ := x509.MarshalECPrivateKey(newKey()) // its curve is known
	stored, err := m.cluster.Create(ctx, store.ACMEAccounts.Key(fmt.Sprintf("%x", sha256.Sum256([]byte(m.config.Directory)))), offered)
	if err != nil && !errors.Is(err, kv.ErrTaken) {
		return nil, err
	}
	key, err := x509.ParseECPrivateKey(stored.Data)
	if err != nil {
		return nil, err
	}
	authority := &protocol.Client{Key: key, DirectoryURL: m.config.Directory, HTTPClient: m.config.HTTP, UserAgent: "slugring"}
	_, err = authority.Register(ctx, &protocol.Account{Contact: []string{"mailto:" + m.config.Email}}, protocol.AcceptTOS)
	if err != nil && !errors.Is(err, protocol.ErrAccountAlreadyExists) {
		return nil, err
	}
	return authority, nil
}

// order gets one certificate. publish returns once every node can answer a challenge.
func (m *Manager) order(ctx context.Context, host string, byHTTP bool, publish func(challenge) error) (*tls.Certificate, error) {
	authority, err := m.account(ctx)
	if err != nil {
		return nil, fmt.Errorf("open the account: %w", err)
	}
	order, err := authority.AuthorizeOrder(ctx, protocol.DomainIDs(host))
	if err != nil {
		return nil, fmt.Errorf("order: %w", err)
	}
	for _, url := range order.AuthzURLs {
		if err := prove(ctx, authority, url, byHTTP, publish); err != nil {
			return nil, fmt.Errorf("prove control: %w", err)
		}
	}
	if _, err := authority.WaitOrder(ctx, order.URI); err != nil {
		return nil, fmt.Errorf("order: %w", err)
	}
	key := newKey()
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{host}}, key)
	if err != nil {
		return nil, err
	}
	chain, _, err := authority.CreateCertFromOrder(ctx, order, request, true)
	if err != nil {
		return nil, fmt.Errorf("finalise: %w", err)
	}
	issued, err := parsePEM(encodePEM(&tls.Certificate{Certificate: chain, PrivateKey: key}))
	if err == nil {
		err = issued.Leaf.VerifyHostname(host)
	}
	return issued, err
}

func prove(ctx context.Context, authority *protocol.Client, url string, byHTTP bool, publish func(challenge) error) error {
	authorization, err := authority.GetAuthorization(ctx, url)
	if err != nil || authorization.Status == protocol.StatusValid {
		return err
	}
	kind := "tls-alpn-01"
	if byHTTP {
		kind = "http-01"
	}
	at := slices.IndexFunc(authorization.Challenges, func(offered *protocol.Challenge) bool { return offered.Type == kind })
	if at < 0 {
		return fmt.Errorf("the authority does not offer the challenge %s", kind)
	}
	chosen := authorization.Challenges[at]
	var open challenge
	if byHTTP {
		open.Path = authority.HTTP01ChallengePath(chosen.Token)
		open.Answer, err = authority.HTTP01ChallengeResponse(chosen.Token)
	} else {
		var proof tls.Certificate
		if proof, err = authority.TLSALPN01ChallengeCert(chosen.Token, authorization.Identifier.Value); err == nil {
			open.PEM = encodePEM(&proof)
		}
	}
	if err == nil {
		err = publish(open)
	}
	if err == nil {
		_, err = authority.Accept(ctx, chosen)
	}
	if err == nil {
		_, err = authority.WaitAuthorization(ctx, url)
	}
	return err
}

func encodePEM(certificate *tls.Certificate) []byte {
	key, _ := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey) // every key here is ECDSA
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	for _, der := range certificate.Certificate {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return text
}

func parsePEM(text []byte) (*tls.Certificate, error) {
	certificate, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, err
	}
	return &certificate, nil
}

// Placeholder returns a self-signed certificate for no name. With it, health checks and an operator can reach a node that has no other.
func Placeholder() (*tls.Certificate, error) {
	key, template := newKey(), &x509.Certificate{Subject: pkix.Name{CommonName: "no certificate for this host"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
