package server

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/keyspace"
)

// Config is the flags of `slugring serve`.
type Config struct {
	DataDir string `default:"./slugring-data" placeholder:"DIR" help:"Holds the links and this node's identity (default: ${default})."`
	Listen  string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address of the HTTP server (default: ${default})."`

	// FS is the store's file system, for tests that cut the power. nil is the real disk.
	FS vfs.FS `kong:"-"`

	Cluster  ClusterConfig `embed:"" group:"Cluster"`
	Settings `embed:""`
}

// ClusterConfig says how a node finds its cluster.
type ClusterConfig struct {
	ClusterSecret     string   `placeholder:"SECRET" help:"Encrypts and authenticates traffic between nodes. Without it the node runs alone and opens no cluster port."`
	ClusterSecretFile string   `placeholder:"FILE" help:"Read secrets from a file, one a line: the first is used, and all are accepted."`
	AcceptSecret      []string `sep:"none" placeholder:"SECRET" help:"Another cluster secret to accept, while changing it. May be repeated."`
	Join              []string `placeholder:"ADDR" help:"Gossip addresses or DNS names of other nodes; may include this one."`
	BootstrapExpect   int      `placeholder:"N" help:"Found a cluster when this many fresh nodes have met. Ignored once a member."`
	Name              string   `help:"Name in the roster (default: host name and gossip port)."`
	Zone              string   `help:"Failure domain. A link's replicas go to distinct zones."`
	GossipListen      string   `default:":7946" placeholder:"ADDR" help:"Address for gossip, TCP and UDP (default: ${default})."`
	PeerListen        string   `default:":7947" placeholder:"ADDR" help:"Address for replication (default: ${default})."`
	Advertise         string   `placeholder:"HOST" help:"Host that peers dial (default: the bound or private address)."`
}

// Settings are the flags that are usually the same on every node.
type Settings struct {
	BaseURL     string   `group:"Links" placeholder:"URL" help:"Prefix of short links (default: the request's scheme and host)."`
	Alphabet    string   `group:"Links" default:"base62" enum:"base62,base57" help:"Of generated slugs; fixed at founding. base57 leaves out 0 O 1 I l."`
	SlugLength  int      `group:"Links" default:"7" help:"Shortest generated slug, 4 to 10."`
	AllowScheme []string `group:"Links" placeholder:"SCHEME" help:"Schemes that destinations may have besides http and https."`

	AdminToken     string   `group:"Access" placeholder:"TOKEN" help:"The admin token (default: made at founding, and kept in admin-token in the data directory)."`
	AdminTokenFile string   `group:"Access" placeholder:"FILE" help:"Read the admin token from a file."`
	Anonymous      bool     `group:"Access" default:"true" negatable:"" help:"Let callers with no token create links (default: ${default})."`
	RateLimit      int      `group:"Access" default:"60" help:"Anonymous creates a minute from one address, on each node; 0 is no limit."`
	TrustedProxies []string `group:"Access" placeholder:"CIDR" help:"Addresses and ranges whose X-Forwarded-* headers are believed."`

	Replicas       int           `group:"Resources" default:"3" help:"Copies of each link; fixed at founding."`
	Partitions     int           `hidden:""`
	CacheSize      Bytes         `group:"Resources" default:"256MiB" help:"Link cache and block cache together."`
	MinFreeDisk    Bytes         `group:"Resources" default:"256MiB" help:"Refuse writes, and keep redirecting, when less disk than this is free."`
	MaxConnections int           `group:"Resources" default:"16384" help:"Open HTTP connections; more are answered 503."`
	ReadTimeout    time.Duration `group:"Resources" default:"10s" help:"How long a client has to send a request."`
	ShutdownDelay  time.Duration `group:"Resources" default:"0s" help:"On a stop, how long to keep serving while /readyz fails, for load balancers to notice."`

	Clicks  ClicksConfig  `embed:""`
	Operate OperateConfig `embed:""`
	Web     WebConfig     `embed:""`
}

// Bytes is a size such as 256MiB or 1GB.
type Bytes uint64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a size such as 256MiB", text)
	}
	*b = Bytes(size)
	return nil
}

// ParseConfig reads flags as `slugring serve` does, but not the environment.
func ParseConfig(flags ...string) (config Config, err error) {
	parser, err := kong.New(&config)
	if err == nil {
		_, err = parser.Parse(flags)
	}
	return config, err
}

const minCacheSize = 1 << 20

func (s *Settings) check() error {
	switch {
	case s.SlugLength < keyspace.MinLength || s.SlugLength > keyspace.MaxLength:
		return fmt.Errorf("--slug-length is %d; use %d to %d", s.SlugLength, keyspace.MinLength, keyspace.MaxLength)
	case s.Replicas < 1:
		return fmt.Errorf("--replicas is %d; use 1 or more, and 3 to survive the loss of a node", s.Replicas)
	case s.CacheSize < minCacheSize:
		return fmt.Errorf("--cache-size is %d bytes; use 1MiB or more, and name the unit", s.CacheSize)
	case s.RateLimit < 0:
		return errors.New("--rate-limit is negative; use 0 for no limit")
	case s.MaxConnections < 1:
		return errors.New("--max-connections must be 1 or more")
	case s.ReadTimeout <= 0:
		return errors.New("--read-timeout must be more than 0, such as 10s")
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
