package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

func TestABackupNeverPassesThroughATerminal(t *testing.T) {
	t.Parallel()
	screen, terminal, err := pty.Open()
	must(t, err)
	defer screen.Close()
	defer terminal.Close()
	url := testcluster.Start(t, 1).Nodes[0].URL
	for _, command := range []string{"backup", "restore"} {
		var messages strings.Builder
		status := cli.Run(t.Context(), []string{command, "-", "--url", url, "--token", testcluster.AdminToken}, terminal, terminal, &messages)
		if text := messages.String(); status != 1 || !strings.Contains(text, "is a terminal") || !strings.Contains(text, "add -T") {
			t.Errorf("%s - gave status %d: %s", command, status, text)
		}
	}
}

func TestARestoreChecksAWholePipeBeforeItWrites(t *testing.T) {
	const rows = 3000 // more than a restore sends at once
	whole := backupOf(t, numberedRows(rows))
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	spools := t.TempDir()

	t.Setenv("TMPDIR", spools+"/missing")
	admin.pipe(string(whole), "restore", "-").expect(1, "set TMPDIR", "nothing was written")
	t.Setenv("TMPDIR", spools)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-10] ^= 1
	for reason, data := range map[string][]byte{"cut off": whole[:len(whole)-1], "after 0 bytes": nil, "damaged": flipped, "not a slugring backup": []byte("slug,url\n")} {
		admin.pipe(string(data), "restore", "-").expect(1, reason, "nothing was written")
	}
	if links := admin.links(); len(links) > 0 {
		t.Fatalf("%d links were written", len(links))
	}
	admin.pipe(string(whole), "restore", "-").expect(0, "Restored.")
	if links := admin.links(); len(links) != rows {
		t.Errorf("%d links were restored", len(links))
	}

	// This is what a shell makes of <(cat links.backup).
	from, to, err := os.Pipe()
	must(t, err)
	defer from.Close()
	go func() {
		_, _ = to.Write(whole) // a failure shows as a backup that is cut off
		_ = to.Close()
	}()
	admin.run("restore", fmt.Sprint("/dev/fd/", from.Fd())).expect(0, "from this data already")

	silent, writer := io.Pipe()
	defer writer.Close()
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if status := cli.Run(interrupted, []string{"restore", "-"}, silent, io.Discard, io.Discard); status != 1 {
		t.Errorf("an interrupted restore gave status %d", status)
	}
	if left, _ := os.ReadDir(spools); len(left) > 0 {
		t.Errorf("copies of the backup were left behind: %v", left)
	}
}
