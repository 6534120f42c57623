package storage

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// maxAttempts is how often a request is sent. The library's ten would hide a full store for a while.
const maxAttempts = 4

// env returns the first of the variables that is set. A secret that came from a file often ends with a line break.
func env(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// clientFromEnvironment reads the variables that AWS's own tools read, and calls nobody.
func clientFromEnvironment() (*minio.Client, error) {
	region := env("AWS_REGION", "AWS_DEFAULT_REGION")
	server, err := endpoint(region)
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	if bundle := env("AWS_CA_BUNDLE"); bundle != "" {
		roots, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(roots) {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %s holds no PEM certificate", bundle)
		}
	}
	keys := credentials.New(&firstCredentials{})
	switch id, secret := env("AWS_ACCESS_KEY_ID"), env("AWS_SECRET_ACCESS_KEY"); {
	case id != "" && secret != "":
		keys = credentials.NewStaticV4(id, secret, env("AWS_SESSION_TOKEN"))
	case id != "" || secret != "":
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither to use a role")
	}
	return minio.New(server.Host, &minio.Options{Creds: keys, Secure: server.Scheme == "https", Region: region, Transport: transport, MaxRetries: maxAttempts})
}

func endpoint(region string) (*url.URL, error) {
	text := env("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
	switch {
	case text == "" && strings.HasPrefix(region, "cn-"):
		text = "s3." + region + ".amazonaws.com.cn"
	case text == "" && region != "":
		text = "s3." + region + ".amazonaws.com"
	}
	if text = cmp.Or(text, "s3.amazonaws.com"); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	server, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" || server.User != nil || server.Path != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be only a scheme, a host and a port, such as https://s3.example.com:9000")
	}
	return server, nil
}

// firstCredentials takes those of the shared file, or else of a role. The library's own
// chain drops each source's error and goes on without credentials, to a bare "Access Denied".
type firstCredentials struct{ source credentials.Provider }

func (f *firstCredentials) IsExpired() bool { return f.source == nil || f.source.IsExpired() }

func (f *firstCredentials) Retrieve() (credentials.Value, error) {
	return f.RetrieveWithCredContext(nil)
}

func (f *firstCredentials) RetrieveWithCredContext(call *credentials.CredContext) (credentials.Value, error) {
	const missing = "no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	f.source = &credentials.FileAWSCredentials{}
	keys, err := f.source.RetrieveWithCredContext(call)
	if err == nil && keys.AccessKeyID != "" {
		return keys, nil
	}
	f.source = nil
	if profile := env("AWS_PROFILE"); profile != "" {
		// The parser's errors quote the line that they are about, which may be a secret.
		if _, ofFile := errors.AsType[*fs.PathError](err); !ofFile {
			err = errors.New("it is missing or gives no keys, or its file has a line that is not NAME = VALUE")
		}
		return keys, fmt.Errorf("no credentials for S3 in AWS_PROFILE %q: %w", profile, err)
	}
	role := &credentials.IAM{}
	if env("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" {
		if strings.EqualFold(env("AWS_EC2_METADATA_DISABLED"), "true") {
			return keys, errors.New(missing)
		}
		role.Endpoint = env("AWS_EC2_METADATA_SERVICE_ENDPOINT")
	}
	if keys, err = role.RetrieveWithCredContext(call); err != nil {
		return keys, fmt.Errorf("%s, or give this machine a role (%w)", missing, err)
	}
	f.source = role
	return keys, nil
}
