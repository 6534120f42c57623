// Package certificate serves a TLS certificate from two files and follows their
// changes. It imports nothing of this module.
package certificate

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

// Files is the last good certificate that a pair of PEM files held.
type Files struct {
	certPath, keyPath string
	current           atomic.Pointer[tls.Certificate]
	certPEM, keyPEM   []byte // of current; only load uses them
}

// Load reads a certificate chain and its key.
func Load(certPath, keyPath string) (*Files, error) {
	files := &Files{certPath: certPath, keyPath: keyPath}
	if _, err := files.load(); err != nil {
		return nil, err
	}
	return files, nil
}

// load compares contents, since renewal tools swap symbolic links and may keep a file's time.
func (f *Files) load() (changed bool, err error) {
	certPEM, err := os.ReadFile(f.certPath)
	if err != nil {
		return false, fmt.Errorf("read --tls-cert: %w", err)
	}
	keyPEM, err := os.ReadFile(f.keyPath)
	if err != nil {
		return false, fmt.Errorf("read --tls-key: %w", err)
	}
	if f.current.Load() != nil && bytes.Equal(certPEM, f.certPEM) && bytes.Equal(keyPEM, f.keyPEM) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return false, fmt.Errorf("--tls-cert %s and --tls-key %s must be a PEM certificate chain and its unencrypted key: %w",
			f.certPath, f.keyPath, err)
	}
	f.certPEM, f.keyPEM = certPEM, keyPEM
	f.current.Store(&pair)
	return true, nil
}

// Follow reads the files again at every interval until ctx ends. While they are
// no valid pair, as between the writing of one and the other, the last one is served.
func (f *Files) Follow(ctx context.Context, interval time.Duration, logger *slog.Logger) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var reported string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		changed, err := f.load()
		if err == nil {
			reported = ""
		} else if err.Error() != reported {
			reported = err.Error()
			logger.Warn("keeping the old certificate", "error", err)
		}
		if changed {
			logger.Info("serving a new certificate", "expires", f.Expires())
		}
	}
}

// Expires is the end of the served certificate's validity.
func (f *Files) Expires() time.Time { return f.current.Load().Leaf.NotAfter }

// Config gives each new connection the current certificate.
func (f *Files) Config() *tls.Config {
	return &tls.Config{
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil },
	}
}
