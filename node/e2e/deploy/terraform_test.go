package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// rendered is what Terraform would hand to AWS.
type rendered struct {
	userData, addresses []string // by node
	install, rollout    string
}

type resource struct {
	Address string
	Values  struct {
		UserData   string `json:"user_data"`
		PrivateIP  string `json:"private_ip"`
		Content    string
		Parameters struct{ Commands string }
	}
}

// render applies the configuration to the mocked provider of its own tests.
func render(t *testing.T, nodes int) (r rendered) {
	t.Helper()
	tofu := testcluster.Need(t, "tofu")
	mirror := filepath.Join(filepath.Dir(tofu), "../mirror")
	if _, err := os.Stat(mirror); err != nil {
		testcluster.Missing(t, "a provider mirror at "+mirror)
	}
	dir := t.TempDir()
	sources, _ := filepath.Glob(repository + "/terraform/*.tf")
	templates, _ := filepath.Glob(repository + "/terraform/templates/*")
	for _, source := range append(append(sources, templates...), repository+"/node/deploy/slugring.service") {
		write(t, dir+strings.TrimPrefix(source, repository), read(t, source))
	}
	mocks, _, _ := strings.Cut(read(t, repository+"/terraform/tests/cluster.tftest.hcl"), "\nrun ")
	write(t, dir+"/terraform/render.tftest.hcl",
		fmt.Sprintf("%s\nrun \"render\" {\nvariables {\nnode_count = %d\nbinary = %q\n}\n}\n", mocks, nodes, testcluster.Binary(t)))
	call := func(args ...string) string {
		command := exec.Command(tofu, append([]string{"-chdir=" + dir + "/terraform"}, args...)...)
		command.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
		return run(t, command)
	}
	call("init", "-backend=false", "-plugin-dir="+mirror)

	for line := range strings.Lines(call("test", "-verbose", "-json")) {
		var message struct {
			State struct {
				Values struct {
					Module struct{ Resources []resource } `json:"root_module"`
				}
			} `json:"test_state"`
		}
		if err := json.Unmarshal([]byte(line), &message); err != nil {
			t.Fatal(err)
		}
		for _, resource := range message.State.Values.Module.Resources {
			switch values := resource.Values; resource.Address {
			case fmt.Sprintf("aws_instance.node[%d]", len(r.userData)):
				r.userData, r.addresses = append(r.userData, values.UserData), append(r.addresses, values.PrivateIP)
			case "aws_s3_object.install":
				r.install = values.Content
			case "aws_ssm_association.rollout":
				r.rollout = values.Parameters.Commands
			}
		}
	}
	if len(r.userData) != nodes || r.install == "" || r.rollout == "" {
		t.Fatalf("tofu rendered only %+v", r)
	}
	return r
}

// instance is a directory that stands in for a machine. Its scripts find only the programs linked into it.
type instance struct {
	t             *testing.T
	network       loopback
	root, address string
}

func newInstance(t *testing.T, network loopback, address string) *instance {
	t.Helper()
	i := &instance{t, network, t.TempDir(), address}
	for _, program := range strings.Fields("bash cat chmod cp cut find flock install ln mkdir readlink rm sed sha256sum tee timeout") {
		write(t, i.root+"/bin/"+program, fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", testcluster.Need(t, program)))
	}
	for _, program := range strings.Fields("blkid chown cloud-init dnf mkfs.xfs mount useradd xfs_growfs") {
		write(t, i.root+"/bin/"+program, fmt.Sprintf("#!/bin/sh\necho %s >>\"$ROOT/calls\"\n", program))
	}
	write(t, i.root+"/bin/findmnt", "#!/bin/sh\necho the-data-volume\n")
	write(t, i.root+"/bin/blockdev", "#!/bin/sh\ncat \"$ROOT/volume-bytes\"\n")
	write(t, i.root+"/volume-bytes", strconv.Itoa(1<<40))
	for _, program := range []string{"aws", "systemctl"} {
		write(t, i.root+"/bin/"+program, read(t, "testdata/"+program))
	}
	write(t, i.root+"/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl", "#!/bin/sh\n")
	write(t, i.root+"/usr/local/bin/.keep", "")
	write(t, i.root+"/s3/releases/slugring", read(t, testcluster.Binary(t)))
	write(t, i.root+"/ssm/slugring/test/cluster-secret:1", "a-cluster-secret-for-the-terraform-test\n")
	write(t, i.root+"/ssm/slugring/test/admin-token:1", testcluster.AdminToken+"\n")
	t.Cleanup(func() {
		i.mustRun("systemctl stop")
		if log, _ := os.ReadFile(i.logPath()); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", address, tail(string(log)))
		}
	})
	return i
}

func (i *instance) addr() string    { return i.network.addr(i.address + ":8080") }
func (i *instance) logPath() string { return i.root + "/var/log/slugring/node.log" }

// move changes a script's paths, addresses and group to this instance's.
func (i *instance) move(script string) string {
	script = regexp.MustCompile(`/(etc|var|opt|usr/local|dev/disk)/`).ReplaceAllString(script, i.root+"$0")
	script = strings.ReplaceAll(script, "-g slugring", "-g "+strconv.Itoa(os.Getgid()))
	return strings.ReplaceAll(i.network.move(i.address, script), i.address, "127.0.0.1")
}

func (i *instance) upload(install string) {
	write(i.t, i.root+"/s3/releases/install.sh", i.move(install))
}

// run runs a script, with the given instances behind the load balancer.
func (i *instance) run(script string, targets ...*instance) (string, error) {
	var addrs []string
	for _, target := range targets {
		addrs = append(addrs, target.addr())
	}
	command := exec.Command("bash", "-c", i.move(script))
	command.Env = []string{"PATH=" + i.root + "/bin", "ROOT=" + i.root, "TARGETS=" + strings.Join(addrs, " ")}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (i *instance) mustRun(script string, targets ...*instance) {
	i.t.Helper()
	if output, err := i.run(script, targets...); err != nil {
		i.t.Fatalf("on %s: %v\n%s", i.address, err, output)
	}
}

func (i *instance) boot(userData, install string) {
	i.t.Helper()
	write(i.t, i.root+regexp.MustCompile(`/dev/disk/\S+`).FindString(userData), "")
	i.upload(install)
	// Nothing here needs waiting for, so a retry is a failure.
	i.mustRun("sleep() { exit 1; }\n" + userData)
}

func (i *instance) starts() int { return strings.Count(read(i.t, i.logPath()), `"msg":"starting"`) }

// checkGrowth runs a rollout while the volume is being resized.
func (i *instance) checkGrowth(rollout string) {
	i.t.Helper()
	const grows = `sleep() { echo 1099511627776 >"$ROOT/volume-bytes"; echo resized >>"$ROOT/calls"; }`
	for _, c := range []struct{ stubs, calls, failure string }{
		{"sleep() { :; }", "cloud-init\n", "has not reached"},
		{grows + "\nxfs_growfs() { echo cannot grow; return 1; }", "cloud-init\nresized\n", "cannot grow"},
		{grows, "cloud-init\nresized\nxfs_growfs\n", ""},
	} {
		write(i.t, i.root+"/volume-bytes", strconv.Itoa(1<<30))
		write(i.t, i.root+"/calls", "")
		output, err := i.run(c.stubs + "\n" + rollout)
		if calls := read(i.t, i.root+"/calls"); calls != c.calls || (err != nil) != (c.failure != "") || !strings.Contains(output, c.failure) {
			i.t.Errorf("with %s the rollout called %q, and gave %v:\n%s", c.stubs, calls, err, output)
		}
	}
}

func TestTerraformsScriptsFoundGrowAndUpgradeACluster(t *testing.T) {
	t.Parallel()
	r := render(t, 4)
	// There is no load balancer here to wait for.
	r.install = replace(t, r.install, "SHUTDOWN_DELAY='15s'", "SHUTDOWN_DELAY='0s'")
	// The cluster exists by the time of the fourth node's boot.
	joinOnly := replace(t, r.install, "JOIN_ONLY='false'", "JOIN_ONLY='true'")
	network, admin := loopback{t, map[string]string{}}, user{token: testcluster.AdminToken}
	var nodes []*instance
	for _, address := range r.addresses {
		nodes = append(nodes, newInstance(t, network, address))
	}
	first, last := nodes[0], nodes[3]

	for index, node := range nodes[:3] {
		node.boot(r.userData[index], r.install)
	}
	const founders = "node1/eu-west-1a node2/eu-west-1b node3/eu-west-1c"
	waitMembers(t, first.addr(), admin.token, founders)
	shortURL, err := admin.shorten(first.addr(), "https://example.com/")
	if err != nil || !strings.HasPrefix(shortURL, "http://balancer.test/") {
		t.Fatalf("the short URL is %q, %v", shortURL, err)
	}
	if _, err := (user{}).shorten(first.addr(), "https://example.com/"); err == nil || !strings.Contains(err.Error(), http.StatusText(http.StatusUnauthorized)) {
		t.Errorf("an anonymous create gave %v", err)
	}
	if calls := read(t, first.root+"/calls"); strings.Contains(calls, "mkfs") {
		t.Errorf("a volume that has a file system was formatted:\n%s", calls)
	}
	last.boot(r.userData[3], joinOnly)
	waitMembers(t, first.addr(), admin.token, founders+" node4/eu-west-1a")
	waitReady(t, last.addr())

	first.mustRun(r.rollout, nodes...)
	if first.starts() != 1 {
		t.Error("a rollout of the running release restarted the node")
	}

	first.checkGrowth(r.rollout)

	upgrade := replace(t, r.install, "balancer.test", "upgraded.test")
	last.mustRun("systemctl stop")
	first.upload(upgrade)
	if output, err := first.run(r.rollout, nodes...); err == nil || !strings.Contains(output, "another node is down") || first.starts() != 1 {
		t.Errorf("with another node down, the rollout gave %v after %d starts:\n%s", err, first.starts(), output)
	}
	last.mustRun("systemctl restart")
	waitReady(t, last.addr())

	first.upload(replace(t, replace(t, r.install, "ANONYMOUS='false'", "ANONYMOUS='maybe'"), "--wait 2m", "--wait 1s"))
	if output, err := first.run(r.rollout, nodes...); err == nil || !strings.Contains(output, "going back") {
		t.Errorf("a release that cannot start gave %v:\n%s", err, output)
	}
	waitReady(t, first.addr())

	for _, node := range nodes {
		node.upload(upgrade)
		node.mustRun(r.rollout, nodes...)
		if made, err := admin.shorten(node.addr(), "https://example.com/"); err != nil || !strings.HasPrefix(made, "http://upgraded.test/") {
			t.Errorf("after its upgrade, %s made %q, %v", node.address, made, err)
		}
		if err := visit(node.addr(), shortURL, "https://example.com/", nil); err != nil {
			t.Error(err)
		}
	}
}
