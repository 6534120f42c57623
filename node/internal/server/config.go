package server

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/alecthomas/kong"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// Config is the flags of `slugring serve`.
type Config struct {
	DataDir string `default:"./slugring-data" placeholder:"DIR" help:"Holds the links and this node's identity (default: ${default})."`
	Listen  string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address of the HTTP server (default: ${default})."`

	// FS is the store's file system, for tests that cut the power. nil is the real disk.
	FS vfs.FS `kong:"-"`
	// Clock is the time of day, for tests that move it. nil is the system's.
	Clock *clock.Clock `kong:"-"`
	// ReportLimits is for tests that want surveys of a few links. Zero is the default.
	ReportLimits report.Limits `kong:"-"`

	Cluster  ClusterConfig `embed:"" group:"Cluster"`
	Settings `embed:""`
}

// ClusterConfig says how a node finds its cluster.
type ClusterConfig struct {
	ClusterSecret     string        `placeholder:"SECRET" help:"Encrypts and authenticates traffic between nodes. Without it the node runs alone and opens no cluster port."`
	ClusterSecretFile string        `placeholder:"FILE" help:"Read secrets from a file, one a line: the first is used, and all are accepted."`
	AcceptSecret      []string      `sep:"none" placeholder:"SECRET" help:"Another cluster secret to accept, while changing it. May be repeated."`
	Join              []string      `placeholder:"ADDR" help:"Gossip addresses or DNS names of other nodes; may include this one."`
	BootstrapExpect   int           `placeholder:"N" help:"Found a cluster when this many empty nodes have met. Ignored once a member."`
	BootstrapWait     time.Duration `default:"5s" help:"How long an empty node waits, before founding, for the members of an existing cluster to reach it (default: ${default})."`
	JoinOnly          bool          `help:"Never found a cluster, whatever --bootstrap-expect says. Set it once the cluster exists."`
	ReplaceAfter      time.Duration `default:"30s" help:"How long a member must be gone before an empty node with its --name replaces it (default: ${default})."`
	HoldLevel         int           `placeholder:"N" help:"Keep the cluster at or below this level, so that its nodes can still go back to an older release. The first release is level 1."`
	Name              string        `help:"Name in the roster (default: host name and gossip port)."`
	Zone              string        `help:"Failure domain. A link's replicas go to distinct zones."`
	GossipListen      string        `default:":7946" placeholder:"ADDR" help:"Address for gossip, TCP and UDP (default: ${default})."`
	PeerListen        string        `default:":7947" placeholder:"ADDR" help:"Address for replication (default: ${default})."`
	Advertise         string        `placeholder:"HOST" help:"Host that peers dial (default: the bound address, or else the one that routes to the --join peers)."`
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

	OIDCIssuer           string `group:"Single sign-on" name:"oidc-issuer" placeholder:"URL" help:"Let people sign in through this OpenID Connect provider."`
	OIDCClientID         string `group:"Single sign-on" name:"oidc-client-id" placeholder:"ID" help:"What the provider calls slugring. Its redirect URI is the base URL and /api/v1/sso/callback."`
	OIDCClientSecret     string `group:"Single sign-on" name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret."`
	OIDCClientSecretFile string `group:"Single sign-on" name:"oidc-client-secret-file" placeholder:"FILE" help:"Read that secret from a file."`

	Replicas       int           `group:"Resources" default:"3" help:"Copies of each link at founding; cluster change --replicas sets another number."`
	Partitions     int           `hidden:""`
	CacheSize      Bytes         `group:"Resources" default:"${cacheSize=256MiB}" help:"Memory for all the caches together. The default is 256MiB, or less under a cgroup's memory limit."`
	MinFreeDisk    Bytes         `group:"Resources" default:"256MiB" help:"Refuse writes, and keep redirecting, when less disk than this is free."`
	TransferRate   Bytes         `group:"Resources" default:"0" help:"The most bytes a second that this node receives in a change of the roster, such as 20MiB; 0 is no limit."`
	MaxConnections int           `group:"Resources" default:"16384" help:"Open HTTP connections. One more takes the place of an idle or stalled one, or else is answered 503."`
	ReadTimeout    time.Duration `group:"Resources" default:"10s" help:"How long a client has to send a request."`
	IdleTimeout    time.Duration `group:"Resources" default:"620s" help:"How long an unused connection stays open. Keep it above your load balancer's keep-alive."`
	ShutdownDelay  time.Duration `group:"Resources" default:"0s" help:"On a stop, how long to keep serving while /readyz fails, for load balancers to notice."`

	CountryDB     string `group:"Statistics" name:"country-db" placeholder:"FILE" help:"A MaxMind DB file, such as GeoLite2-Country.mmdb, to count clicks by country."`
	CountryHeader string `group:"Statistics" placeholder:"NAME" help:"Header in which a trusted proxy names the visitor's country, such as CF-IPCountry."`

	ViralWebhook    string        `group:"Statistics" placeholder:"URL" help:"Gets one signed POST when a link passes --viral-rate."`
	ViralSecret     string        `group:"Statistics" placeholder:"SECRET" help:"Signs those alerts."`
	ViralSecretFile string        `group:"Statistics" placeholder:"FILE" help:"Read that secret from a file."`
	ViralRate       uint64        `group:"Statistics" default:"1000" help:"Visits to one link in a minute, across the cluster, that raise an alert."`
	ViralQuiet      time.Duration `group:"Statistics" default:"1h" help:"How long after its alert a link raises no other."`

	TLSCert string `group:"HTTPS" placeholder:"FILE" help:"Serve HTTPS on --listen with this PEM certificate chain. It is reloaded when it changes."`
	TLSKey  string `group:"HTTPS" placeholder:"FILE" help:"The certificate's PEM key."`

	ACMEEmail     string `group:"HTTPS" name:"acme-email" placeholder:"ADDRESS" help:"Serve HTTPS on --listen, with automatic certificates for the registered domains and --base-url. It accepts the authority's terms."`
	ACMEDirectory string `group:"HTTPS" name:"acme-directory" default:"https://acme-v02.api.letsencrypt.org/directory" placeholder:"URL" help:"The ACME authority (default: Let's Encrypt)."`
	ACMECA        string `group:"HTTPS" name:"acme-ca" placeholder:"FILE" help:"PEM roots to trust when calling that authority."`
	HTTPListen    string `group:"HTTPS" name:"http-listen" placeholder:"ADDR" help:"Also serve short links and ACME challenges in plain HTTP here, or off (default: port 80, with --acme-email and --listen on port 443)."`

	BackupTo    string         `group:"Backups" placeholder:"DIR|s3://BUCKET/PREFIX" help:"Take scheduled backups, and keep them here. S3's credentials, region and endpoint come from the AWS_* variables."`
	BackupEvery duration.Limit `group:"Backups" default:"24h" placeholder:"DURATION" help:"How often, such as 6h or 7d, counted from midnight UTC (default: ${default})."`
	BackupKeep  int            `group:"Backups" default:"14" help:"How many of this cluster's scheduled backups to keep."`

	MetricsListen string     `group:"Monitoring" placeholder:"ADDR" help:"Also serve /metrics on this private address, with no token."`
	LogFormat     string     `group:"Monitoring" default:"text" enum:"text,json" help:"text or json."`
	LogLevel      slog.Level `group:"Monitoring" default:"info" help:"debug, info, warn or error."`
	AccessLog     string     `group:"Monitoring" placeholder:"FILE" help:"Append a JSON line for each request, with the visitor's address, to this file; - is standard output."`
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
