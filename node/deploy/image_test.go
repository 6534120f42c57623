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

	"github.com/slugring/slugring/node/internal/testcluster"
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

func TestTheImagesBinaryNeedsNothingElse(t *testing.T) {
	image := readImage(t)
	if os.Getenv("CI") == "" || os.Geteuid() != 0 {
		t.Skip("this compiles everything anew and changes root, so it runs only as root with CI=true")
	}
	t.Parallel()
	source, root := t.TempDir(), t.TempDir()
	for line := range strings.Lines(read(t, repository+"/.dockerignore")) {
		if kept, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok {
			run(t, exec.Command("cp", "-r", filepath.Join(repository, kept), source))
		}
	}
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
	admin := user{testcluster.AdminToken}
	shortURL, err := admin.shorten(addr, "https://example.com/")
	if err != nil {
		t.Fatal(err)
	}
	// The image has no time zone database, so the binary must.
	if _, err := admin.get(addr, "/api/v1/links/"+filepath.Base(shortURL)+"/stats?tz=Asia/Tokyo"); err != nil {
		t.Error(err)
	}
}
