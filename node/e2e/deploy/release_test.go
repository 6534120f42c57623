package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// snapshot runs GoReleaser for this machine's target alone, and returns its output directory.
// A script stands in for docker, and leaves its arguments and the build's files in the second directory.
func snapshot(t *testing.T) (dist, docker string) {
	t.Helper()
	dist, docker = t.TempDir(), t.TempDir()
	config := read(t, repository+"/.goreleaser.yaml")
	config = replace(t, config, regexp.MustCompile(`targets: \[.+\]`).FindString(config), "targets: [linux_"+runtime.GOARCH+"]")
	write(t, docker+"/docker", "#!/bin/sh\ncase $* in *linux/"+runtime.GOARCH+"*) echo \"$@\" >"+docker+"/arguments; cp -r . "+docker+"/context;; esac\n")
	release := exec.Command(testcluster.Need(t, "goreleaser"), "release", "--snapshot", "--config", write(t, t.TempDir()+"/config.yaml", config+"dist: "+dist+"\n"))
	release.Dir, release.Env = repository, append(os.Environ(), "PATH="+docker+":"+os.Getenv("PATH"), "IMAGE=registry.test/slugring")
	run(t, release)
	return dist, docker
}

func TestASnapshotRelease(t *testing.T) {
	testcluster.Slow(t)
	if os.Getenv("CI") == "" {
		t.Skip("outside .ci/run this compiles everything anew, so it runs only with CI=true")
	}
	t.Parallel()
	dist, docker := snapshot(t)
	artifact := func(suffix string) string {
		paths, _ := filepath.Glob(dist + "/slugring*" + suffix)
		if len(paths) != 1 || strings.Contains(paths[0], "~") || !strings.Contains(read(t, dist+"/checksums.txt"), filepath.Base(paths[0])) {
			t.Fatalf("want one %s with a checksum and no tilde in its name, and found %v", suffix, paths)
		}
		return paths[0]
	}
	holds := func(command *exec.Cmd, wanted ...string) {
		t.Helper()
		output := run(t, command)
		for _, want := range wanted {
			if !strings.Contains(output, want) {
				t.Errorf("%v lacks %q:\n%s", command.Args, want, tail(output))
			}
		}
	}
	check := exec.Command("sha256sum", "--check", "checksums.txt")
	check.Dir = dist
	run(t, check)

	packaged := []string{
		"/usr/bin/slugring\n", "/usr/lib/systemd/system/slugring.service\n", "/usr/share/slugring/dashboard.json\n", "/usr/share/doc/slugring/docs/api.md\n",
		"/bash-completion/completions/slugring\n", "/vendor_completions.d/slugring.fish\n",
	}
	rpm, deb := testcluster.Need(t, "rpm"), testcluster.Need(t, "dpkg-deb")
	holds(exec.Command(rpm, "--dbpath", t.TempDir(), "-qp", "--list", "--scripts", artifact(".rpm")), append(packaged, "/zsh/site-functions/_slugring\n", "useradd")...)
	holds(exec.Command(deb, "--contents", artifact(".deb")), append(packaged, "/zsh/vendor-completions/_slugring\n")...)
	holds(exec.Command(deb, "--info", artifact(".deb"), "conffiles"), "/etc/slugring/env")
	holds(exec.Command("tar", "-tf", artifact(".tar.gz")), "\nslugring\n", "docs/api.md", "node/deploy/slugring.service", "completions/slugring.zsh")

	root := t.TempDir()
	run(t, exec.Command(deb, "--raw-extract", artifact(".deb"), root))
	version := strings.Fields(run(t, exec.Command(root+"/usr/bin/slugring", "version")))[1]
	if !regexp.MustCompile(`^v\d.*SNAPSHOT`).MatchString(version) {
		t.Errorf("the version is %s", version)
	}
	t.Run("the deb's binary follows the README", func(t *testing.T) { followReadme(t, root+"/usr/bin") })
	t.Run("the deb's scripts leave a running node alone", func(t *testing.T) { checkPackageScripts(t, root+"/DEBIAN") })
	t.Run("the image and the chart have the release's version", func(t *testing.T) {
		image := "registry.test/slugring:" + version[1:]
		holds(exec.Command("cat", docker+"/arguments"), "--build-arg=VERSION="+version+" ", image+"-"+runtime.GOARCH)
		build := exec.Command("go", "list", "-deps", "./node/cmd/slugring")
		build.Dir = docker + "/context"
		run(t, build)

		run(t, exec.Command("package/chart.sh", version[1:], "registry.test/slugring", dist))
		holds(helm(t, t.TempDir(), "template", dist+"/slugring-"+version[1:]+".tgz"), `image: "`+image+`"`)
	})
}

// followReadme runs the README's first commands in an empty directory, on free ports.
func followReadme(t *testing.T, bin string) {
	readme := read(t, repository+"/README.md")
	shell := func(pattern, addr string, environment ...string) *exec.Cmd {
		line := regexp.MustCompile("(?m)^" + pattern + "[^#\n]*").FindString(readme)
		if line == "" {
			t.Fatalf("no line of the README starts with %s", pattern)
		}
		command := exec.Command("sh", "-c", "exec "+strings.NewReplacer("go run ./node/cmd/", "", "127.0.0.1:8080", addr).Replace(line))
		command.Dir, command.Env = t.TempDir(), append(environment, "PATH="+bin+":/usr/bin:/bin")
		return command
	}
	single, port := testcluster.FreeAddr(t), strconv.Itoa(testcluster.FreePorts(t, 3))
	start(t, shell(`\S*(go run \S+)?slugring serve`, single, "SLUGRING_LISTEN="+single))
	start(t, shell(`slugring dev`, "", "SLUGRING_PORT="+port, "TMPDIR="+t.TempDir()))
	for _, addr := range []string{single, "127.0.0.1:" + port} {
		waitReady(t, addr)
		if page, err := (user{}).get(addr, "/"); err != nil || !strings.Contains(page, "<form") {
			t.Errorf("the web app is %.200q, %v", page, err)
		}
		shortURL := strings.TrimSpace(run(t, shell(`curl `, addr)))
		if err := visit(addr, shortURL, "https://example.com/pricing", nil); err != nil {
			t.Error(err)
		}
	}
}

func checkPackageScripts(t *testing.T, dir string) {
	stubs := t.TempDir()
	for _, program := range []string{"useradd", "systemctl"} {
		write(t, stubs+"/"+program, "#!/bin/sh\necho "+program+" \"$1\"\n")
	}
	write(t, stubs+"/getent", "#!/bin/sh\nexit 2\n")
	for call, want := range map[string]string{
		"postinst configure": "useradd --system\nsystemctl daemon-reload\n",
		"prerm upgrade":      "",
		"prerm 1":            "",
		"prerm remove":       "systemctl disable\n",
		"prerm 0":            "systemctl disable\n",
	} {
		script, argument, _ := strings.Cut(call, " ")
		command := exec.Command("sh", "-c", replace(t, read(t, dir+"/"+script), "/run/systemd/system", stubs), script, argument)
		command.Env = []string{"PATH=" + stubs}
		if got := run(t, command); got != want {
			t.Errorf("%s ran %q, want %q", call, got, want)
		}
	}
}
