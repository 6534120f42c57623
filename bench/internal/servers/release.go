package servers

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// FirstRelease is what reports call a cluster of the first release, whatever its size.
const FirstRelease = "first release"

const firstReleaseCommit = "32db773bf7b4c6c4343d2f7eab56340e3c658df5"

// firstRelease returns the first release's binary, which it builds from the repository's history if the lab has none.
func (l *Lab) firstRelease(ctx context.Context) (string, error) {
	if l.FirstRelease != "" {
		return l.FirstRelease, nil
	}
	l.Progress("building the first release")
	source, err := l.scratchDir("first-release")
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "sh", "-c", `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2" &&
		go build -C "$2" -buildvcs=false -o slugring ./node/cmd/slugring`, "sh", firstReleaseCommit, source)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the first release: %w\n%sRun this in a checkout with its history, or pass --first-release", err, output)
	}
	l.FirstRelease = filepath.Join(source, "slugring")
	return l.FirstRelease, nil
}
