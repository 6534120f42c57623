package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/sso"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/stats/viral"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/transfer/schedule"
)

const (
	minCacheSize = 1 << 20
	// shortSecretBytes is the length below which a secret is likely to be a word.
	shortSecretBytes = 16
)

// parsedFlags are the flags that need reading before they are used.
type parsedFlags struct {
	baseURL, adminToken string
	secrets             []string
	rules               *input.Rules
	proxies             auth.Proxies
	provider            *sso.Provider // nil without --oidc-issuer
	visitors            *visitor.Describer
	webhook             *viral.Webhook // nil without --viral-webhook
	authority           *http.Client   // nil without --acme-email
	backups             schedule.Plan  // zero without --backup-to
}

func (c *Config) parse() (flags parsedFlags, err error) {
	if err = c.check(); err != nil {
		return flags, err
	}
	if flags.baseURL, err = c.baseURL(); err != nil {
		return flags, err
	}
	if flags.adminToken, err = c.adminToken(); err != nil {
		return flags, err
	}
	if flags.secrets, err = c.Cluster.secrets(); err != nil {
		return flags, err
	}
	if flags.proxies, err = auth.ParseProxies(c.TrustedProxies); err != nil {
		return flags, fmt.Errorf("--trusted-proxies: %w", err)
	}
	flags.visitors, err = visitor.NewDescriber(visitor.Config{Proxies: flags.proxies, CountryHeader: c.CountryHeader, CountryDatabase: c.CountryDB})
	if err != nil {
		return flags, err
	}
	if flags.webhook, err = c.viralWebhook(); err != nil {
		return flags, err
	}
	if flags.provider, err = c.singleSignOn(); err != nil {
		return flags, err
	}
	if flags.authority, err = c.authorityClient(); err != nil {
		return flags, err
	}
	if flags.backups, err = c.backupPlan(); err != nil {
		return flags, err
	}
	flags.rules, err = input.NewRules(c.AllowScheme, flags.baseURL)
	return flags, err
}

func (f parsedFlags) warnOfShortSecrets(log *slog.Logger) {
	warn := func(flag, secret string) {
		if secret != "" && len(secret) < shortSecretBytes {
			log.Warn(flag + " is short enough to guess; use the output of `openssl rand -hex 32`")
		}
	}
	warn("--admin-token", f.adminToken)
	if len(f.secrets) > 0 {
		warn("--cluster-secret", f.secrets[0])
	}
}

func (s *Settings) check() error {
	switch {
	case s.SlugLength < keyspace.MinLength || s.SlugLength > keyspace.MaxLength:
		return fmt.Errorf("--slug-length is %d; use %d to %d", s.SlugLength, keyspace.MinLength, keyspace.MaxLength)
	case s.Replicas < 1:
		return fmt.Errorf("--replicas is %d; use 3 to survive the loss of a node, or 1 for a single copy", s.Replicas)
	case s.CacheSize < minCacheSize:
		return fmt.Errorf("--cache-size is %d bytes; use 1MiB or more, and name the unit", s.CacheSize)
	case s.RateLimit < 0:
		return errors.New("--rate-limit is negative; use 0 for no limit")
	case s.MaxConnections < 1:
		return errors.New("--max-connections must be 1 or more")
	case s.ReadTimeout <= 0:
		return errors.New("--read-timeout must be more than 0, such as 10s")
	case s.IdleTimeout <= 0:
		return errors.New("--idle-timeout must be more than 0, such as 620s")
	}
	return nil
}

// baseURL returns --base-url with a scheme and no trailing slash.
func (s *Settings) baseURL() (string, error) {
	base := strings.TrimRight(strings.TrimSpace(s.BaseURL), "/")
	if base == "" {
		return "", nil
	}
	if !strings.Contains(base, "://") {
		base = "https://" + base
	}
	parsed, err := url.Parse(base)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" ||
		parsed.User != nil || strings.ContainsAny(base, "?#") {
		return "", fmt.Errorf("--base-url is %q; use a URL such as https://s.example.com", s.BaseURL)
	}
	return base, nil
}

func (s *Settings) adminToken() (string, error) {
	tokens, err := readSecrets("--admin-token", s.AdminToken, s.AdminTokenFile)
	if err != nil || tokens == nil {
		return "", err
	}
	if len(tokens) > 1 {
		return "", fmt.Errorf("--admin-token-file: %s has %d lines; it must hold only the token", s.AdminTokenFile, len(tokens))
	}
	return tokens[0], nil
}

func (s *Settings) viralWebhook() (*viral.Webhook, error) {
	if s.ViralWebhook == "" {
		return nil, nil
	}
	if s.ViralRate == 0 {
		return nil, errors.New("--viral-rate must be 1 or more; leave out --viral-webhook for no alerts")
	}
	if s.ViralQuiet < time.Minute {
		return nil, errors.New("--viral-quiet must be 1m or more, or the same minute's visits would raise several alerts")
	}
	secret, err := readSecrets("--viral-secret", s.ViralSecret, s.ViralSecretFile)
	if err != nil {
		return nil, err
	}
	return viral.NewWebhook(strings.TrimSpace(s.ViralWebhook), strings.Join(secret, "\n"))
}

// secrets returns the cluster secrets, the one to use first.
func (c *ClusterConfig) secrets() ([]string, error) {
	secrets, err := readSecrets("--cluster-secret", c.ClusterSecret, c.ClusterSecretFile)
	if err != nil {
		return nil, err
	}
	if secrets == nil && (len(c.Join) > 0 || c.BootstrapExpect > 1 || len(c.AcceptSecret) > 0) {
		return nil, errors.New("--join, --bootstrap-expect and --accept-secret need --cluster-secret. Give every node the same one, such as the output of `openssl rand -hex 32`")
	}
	for _, secret := range c.AcceptSecret {
		secrets = append(secrets, nonBlankLines(secret)...)
	}
	return secrets, nil
}

// readSecrets returns the value of a flag, or the lines of the file that its -file twin names.
func readSecrets(flag, value, file string) ([]string, error) {
	if file == "" {
		return nonBlankLines(value), nil
	}
	if value != "" {
		return nil, fmt.Errorf("both %[1]s and %[1]s-file are set, by flag or environment; keep one", flag)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s-file: %w", flag, err)
	}
	lines := nonBlankLines(strings.TrimPrefix(string(text), "\ufeff"))
	if lines == nil {
		return nil, fmt.Errorf("%s-file: %s is empty", flag, file)
	}
	return lines, nil
}

func nonBlankLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// blockCacheSize is Pebble's part of --cache-size, which is mostly for its filters and
// indexes: a link is served faster from the link cache, and the system caches the files too.
// A small cache gives it more than an eighth: a filter that does not fit is read again for every lookup.
func (s *Settings) blockCacheSize() Bytes { return max(s.CacheSize/8, min(s.CacheSize/2, 8<<20)) }
