package deploy_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
)

func TestEverySettingReachesTheNodes(t *testing.T) {
	t.Parallel()
	// The compose file decides where a node is and what it is called.
	layout := []string{"help", "data-dir", "listen", "gossip-listen", "peer-listen", "name", "advertise"}
	var settings []string
	for _, flag := range kong.Must(&server.Config{}, kong.DefaultEnvars("SLUGRING")).Model.Flags {
		if !slices.Contains(layout, flag.Name) {
			settings = append(settings, flag.Envs[0]+"=my-"+flag.Name)
		}
	}
	for _, name := range []string{"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "ENDPOINT_URL", "CA_BUNDLE"} {
		settings = append(settings, "AWS_"+name+"=mine")
	}
	for place, project := range map[string]project{
		".env":      readCompose(t, strings.Join(settings, "\n")),
		"the shell": readCompose(t, "", settings...),
	} {
		for _, setting := range settings {
			name, want, _ := strings.Cut(setting, "=")
			if name == "SLUGRING_TRUSTED_PROXIES" {
				want = project.Networks["default"].IPAM.Config[0].Subnet + "," + want
			}
			if got := project.Services["node1"].Environment[name]; got != want {
				t.Errorf("with %s in %s, a node gets %q; list it in cluster-compose.yml", setting, place, got)
			}
		}
	}
}

func TestComposesOwnSettingsApply(t *testing.T) {
	t.Parallel()
	p := readCompose(t, "SLUGRING_VERSION=v2\nSLUGRING_MEMORY_LIMIT=128m\nSLUGRING_PUBLISH=192.0.2.1:80\nSLUGRING_SUBNET=10.1.2.0/24\n")
	node, balancer := p.Services["node1"], p.Services["balancer"]
	got := []string{
		node.Build.Args["VERSION"], node.MemoryLimit.String(), balancer.Ports[0].HostIP, balancer.Ports[0].Published,
		p.Networks["default"].IPAM.Config[0].Subnet, node.Environment["SLUGRING_TRUSTED_PROXIES"], balancer.Environment["SUBNET"],
	}
	if want := []string{"v2", "134217728", "192.0.2.1", "80", "10.1.2.0/24", "10.1.2.0/24,", "10.1.2.0/24"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGitIgnoresSecretsAndBackups(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	for _, file := range []string{".env", "files/admin-token", "backups/1.backup"} {
		write(t, checkout+"/"+file, "private")
	}
	write(t, checkout+"/.gitignore", read(t, repository+"/.gitignore"))
	run(t, exec.Command(testcluster.Need(t, "git"), "init", checkout))
	if status := run(t, exec.Command("git", "-C", checkout, "status", "--porcelain")); status != "?? .gitignore\n" {
		t.Errorf("git would add:\n%s", status)
	}
}

func TestSecretsInFilesReplaceThePublicDefaults(t *testing.T) {
	files := t.TempDir()
	owner := user{token: "the-owners-token-from-a-file"}
	write(t, files+"/admin-token", owner.token+"\n")
	write(t, files+"/cluster-secret", "the-owners-secret-from-a-file\n")
	s := newStack(t, oneNode+"SLUGRING_FILES="+files+`
SLUGRING_ADMIN_TOKEN_FILE=/etc/slugring/admin-token
SLUGRING_CLUSTER_SECRET_FILE=/etc/slugring/cluster-secret
SLUGRING_ANONYMOUS=false
SLUGRING_BASE_URL=https://go.example.com
`)
	node := s.container("node1")
	balancer := s.up(node)
	if shortURL, err := owner.shorten(balancer, "https://example.com/"); err != nil || !strings.HasPrefix(shortURL, "https://go.example.com/") {
		t.Errorf("the owner made %q, %v", shortURL, err)
	}
	for _, stranger := range []user{{}, {token: s.Services["node1"].Environment["SLUGRING_ADMIN_TOKEN"]}} {
		if _, err := stranger.shorten(balancer, "https://example.com/"); err == nil || !strings.Contains(err.Error(), "create: 401") {
			t.Errorf("a create with the token %q gave %v", stranger.token, err)
		}
	}
	if status := run(t, node.exec("slugring", "cluster", "status")); !strings.Contains(status, "node1") {
		t.Errorf("inside the container, the status is:\n%s", status)
	}
}
