package deploy_test

import (
	"debug/elf"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// image is what node/Dockerfile says.
type image struct {
	build                            string
	user                             uint32
	environment                      []string
	entrypoint, command, healthCheck []string
}

func readImage(t *testing.T) image {
	t.Helper()
	text := strings.ReplaceAll(read(t, "../Dockerfile"), "\\\n", "")
	find := func(pattern string) string {
		match := regexp.MustCompile("(?m)^" + pattern + "$").FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("no line of the Dockerfile matches %s", pattern)
		}
		return match[1]
	}
	// Only a JSON list runs without a shell.
	list := func(pattern string) (words []string) {
		if err := json.Unmarshal([]byte(find(pattern)), &words); err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		return words
	}
	user, err := strconv.ParseUint(find(`USER (\d+):\d+`), 10, 32)
	if err != nil || user == 0 {
		t.Fatalf("the image must run as a user other than root: %d, %v", user, err)
	}
	return image{
		build: find(`RUN (?:--mount\S+\s+)*(.* go build .*)`), user: uint32(user), environment: strings.Fields(find(`ENV (.*)`)),
		entrypoint: list(`ENTRYPOINT (.*)`), command: list(`CMD (.*)`), healthCheck: list(`HEALTHCHECK .* CMD (.*)`),
	}
}

// copyContext copies what .dockerignore lets into a build.
func copyContext(t *testing.T, from, to string) {
	t.Helper()
	for line := range strings.Lines(read(t, repository+"/.dockerignore")) {
		kept, ok := strings.CutPrefix(strings.TrimSpace(line), "!")
		if _, err := os.Stat(filepath.Join(from, kept)); ok && err == nil {
			command := exec.Command("cp", "-r", "--parents", kept, to)
			command.Dir = from
			run(t, command)
		}
	}
}

func TestTheImageIsNamedAfterItsCommitUnlessGivenAVersion(t *testing.T) {
	t.Parallel()
	checkout, tools := t.TempDir(), t.TempDir()
	write(t, tools+"/go", "#!/bin/sh\necho \"$@\"\n")
	expect := func(given, want string) {
		t.Helper()
		build := exec.Command("sh", "-c", readImage(t).build)
		build.Dir, build.Env = t.TempDir(), []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "VERSION=" + given}
		copyContext(t, checkout, build.Dir)
		if arguments := run(t, build); !strings.Contains(arguments, "version.release="+want+" ") {
			t.Errorf("want the version %q, and the build is: go %s", want, arguments)
		}
	}
	git := func(args ...string) string {
		command := exec.Command(testcluster.Need(t, "git"), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		command.Dir, command.Env = checkout, []string{"HOME=" + tools}
		return run(t, command)
	}
	expect("", "")
	git("init")
	git("commit", "--allow-empty", "-m", "first")
	commit := git("rev-parse", "HEAD")[:12]
	expect("", commit)
	git("pack-refs", "--all")
	expect("", commit)
	git("checkout", "--detach")
	expect("", commit)
	expect("v2.0.0", "v2.0.0")
}

func TestTheImagesBinaryNeedsNothingElse(t *testing.T) {
	image := readImage(t)
	if os.Getenv("CI") == "" || os.Geteuid() != 0 {
		t.Skip("this compiles everything anew and changes root, so it runs only as root with CI=true")
	}
	t.Parallel()
	source, root := t.TempDir(), t.TempDir()
	copyContext(t, repository, source)
	binary := filepath.Join(root, image.entrypoint[0])
	build := exec.Command("sh", "-c", replace(t, image.build, "/out/slugring", binary))
	build.Dir, build.Env = source, append(os.Environ(), "VERSION=v1.2.3")
	run(t, build)
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if libraries, _ := file.ImportedLibraries(); len(libraries) > 0 {
		t.Fatalf("the binary needs %v", libraries)
	}

	run(t, exec.Command("install", "-d", "-o", strconv.Itoa(int(image.user)), root+"/data", root+"/tmp"))
	addr := testcluster.FreeAddr(t)
	contained := func(words ...string) *exec.Cmd {
		return &exec.Cmd{
			Path: words[0], Args: words, Dir: "/",
			Env:         append(image.environment, "SLUGRING_LISTEN="+addr, "SLUGRING_ADMIN_TOKEN="+testcluster.AdminToken),
			SysProcAttr: &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: image.user, Gid: image.user}},
		}
	}
	if version := run(t, contained(image.entrypoint[0], "version")); !strings.HasPrefix(version, "slugring v1.2.3 ") {
		t.Errorf("the version is %q", version)
	}
	if contained(image.healthCheck...).Run() == nil {
		t.Error("the health check passes with no node")
	}
	start(t, contained(append(image.entrypoint, image.command...)...))
	testcluster.Eventually(t, func() error { return contained(image.healthCheck...).Run() })
	admin := user{token: testcluster.AdminToken}
	shortURL, err := admin.shorten(addr, "https://example.com/")
	if err != nil {
		t.Fatal(err)
	}
	// The image has no time zone database, so the binary must.
	if _, err := admin.get(addr, "/api/v1/links/"+filepath.Base(shortURL)+"/stats?tz=Asia/Tokyo"); err != nil {
		t.Error(err)
	}
}
