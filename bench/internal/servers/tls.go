package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// The files that secure writes into a system's scratch folder.
const certificateFile, keyFile = "certificate.pem", "key.pem"

// secure gives a system that has no processes yet a self-signed P-256 certificate for loopback, which its clients trust.
func (s *System) secure() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	s.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	s.TLS.RootCAs.AppendCertsFromPEM(certificate)
	s.transport = &http.Transport{TLSClientConfig: s.TLS}
	return errors.Join(signErr, keyErr,
		os.WriteFile(filepath.Join(s.scratch, certificateFile), certificate, 0o600),
		os.WriteFile(filepath.Join(s.scratch, keyFile), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
