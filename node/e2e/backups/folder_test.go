package backups_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/archive"
)

func TestNodesTakeOneBackupForEachIntervalAndKeepTheNewest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	foreign := []string{
		"links.backup", "notes.txt", "slugring-00000000000000aa-20010101T000000Z.backup", "slugring-00000000000000aa-20010101T000000Z.backup.1.partial",
	}
	cluster := testcluster.New(t, 3, "--backup-to", dir, "--backup-every=2s", "--backup-keep=2")
	for _, name := range foreign {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("not this cluster's"), 0o600))
	}
	cluster.Restart()
	node := cluster.Nodes[0]
	addLinks(node, 0, 5)
	first := await(t, node, holds(5)).Last
	copied, leftOver := first.File+".copy", first.File+".123.partial"
	must(t, errors.Join(os.WriteFile(copied, nil, 0o600), os.WriteFile(leftOver, nil, 0o600)))
	testcluster.Eventually(t, func() error {
		if files := stored(t, dir); len(files) != 2+1 || slices.Contains(files, first.File) {
			return fmt.Errorf("the folder holds %v", files)
		}
		return nil
	})
	for _, name := range append(foreign, filepath.Base(copied)) {
		_, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
	}
	if _, err := os.Stat(leftOver); err == nil {
		t.Error("what an interrupted backup left is still there")
	}
	expect(t, slugring(t, 0, asAdmin(node, "cluster", "status")...), "Backups: to "+dir+" every 2s, keeping 2.", "Last backup: 2", "5 links")
	for _, node := range cluster.Nodes {
		node.Do(testcluster.Request{Path: "/metrics", Token: testcluster.AdminToken}).Expect(t, http.StatusOK,
			"slugring_backup_interval_seconds 2\n", "slugring_backup_last_success_timestamp_seconds 1.")
	}

	intervals := map[time.Time]string{}
	for _, node := range cluster.Nodes {
		node.Stop()
		for _, found := range regexp.MustCompile(`backup was taken" file=\S+-(\d+T\d+Z)`).FindAllStringSubmatch(node.Log(), -1) {
			began, err := time.Parse("20060102T150405Z", found[1])
			must(t, err)
			// A node that takes over may check another's backup again.
			if other := intervals[began.Truncate(2*time.Second)]; other != "" && other != found[1] {
				t.Errorf("the backups of %s and %s are of one interval", other, found[1])
			}
			intervals[began.Truncate(2*time.Second)] = found[1]
		}
	}
	if len(intervals) < 3 {
		t.Errorf("the logs name the backups %v, want three or more", intervals)
	}
	newest := stored(t, dir)[0]
	expect(t, slugring(t, 1, "restore", "--dry-run", dir), "name one of its backups", newest, foreign[2])
	expectRestored(t, newest, 5)
}

func TestAnEmptiedOrReplacedClusterPushesOutNoBackupWithLinks(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	flags := []string{"--backup-to", dir, "--backup-every=1s", "--backup-keep=1"}
	node := testcluster.Start(t, 1, flags...).Nodes[0]
	addLinks(node, 0, 1)
	await(t, node, holds(1))
	must(t, node.Admin().Delete(t.Context(), slug(0)))
	awaitAnother := func(node *testcluster.Node, links int) {
		first := await(t, node, holds(links)).Last
		await(t, node, func(b client.Backups) bool { return b.Last.BeganAt.Sub(first.BeganAt) >= 2*time.Second })
		node.Stop()
	}
	awaitAnother(node, 0)
	emptied := stored(t, dir)

	successor := testcluster.Start(t, 1, flags...).Nodes[0]
	addLinks(successor, 7, 8)
	awaitAnother(successor, 1)
	if left := stored(t, dir); len(emptied) > 3 || !slices.Equal(left[len(left)-len(emptied):], emptied) {
		t.Errorf("the emptied cluster left %v, and its successor %v", emptied, left)
	}
	expectRestored(t, emptied[len(emptied)-1], 1)
}

func TestTheScheduleGoesByTheClocksOfAMajority(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cluster := testcluster.New(t, 3)
	fast := cluster.Nodes[0]
	fast.Flags = append(fast.Flags, "--backup-to", dir, "--backup-every=1s")
	fast.Clock.Advance(400 * 24 * time.Hour)
	cluster.Restart()
	if last := await(t, cluster.Nodes[2], holds(0)).Last; time.Since(last.BeganAt).Abs() > time.Hour {
		t.Errorf("a node with a wrong clock took %+v", last)
	}
}

func TestAFullFolderCostsNoOlderBackup(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	disk := onSmallDisk(t, "1m", "exec sleep 600")
	disk.need(t)
	dir := filepath.Join(disk.outside, "made", "by", "the", "node")
	node := testcluster.Start(t, 1, "--backup-to", dir, "--backup-every=1s", "--backup-keep=2").Nodes[0]
	addLinks(node, 0, 3)
	awaitKept(t, dir, 2)
	free := disk.fill(t)
	expectNothingLost(t, node, dir, "no space left on device")
	addLinks(node, 3, 4)
	free()
	if backups := await(t, node, holds(4)); backups.LastFailure == nil {
		t.Error("the last failure is forgotten")
	}
	expect(t, slugring(t, 0, asAdmin(node, "cluster", "status")...), "Health: healthy")
	node.Stop()
	if left, _ := filepath.Glob(dir + "/*.partial"); len(left) > 0 {
		t.Errorf("the failures left %v", left)
	}
}

func TestANodeWhoseFolderRefusesLeavesTheBackupToOthers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(t, os.WriteFile(file, nil, 0o600))
	cluster := testcluster.Start(t, 1, "--backup-to", filepath.Join(file, "backups"), "--backup-every=2s")
	broken := cluster.Nodes[0]
	await(t, broken, failsWith("not a directory"))
	addLinks(broken, 0, 1)
	sound := cluster.Add("--backup-to", dir, "--backup-every=2s")
	if last := await(t, broken, holds(1)).Last; last.Node != sound.Name {
		t.Errorf("%+v is not of %s", last, sound.Name)
	}
	expect(t, slugring(t, 0, asAdmin(sound, "cluster", "status")...), "The nodes differ in --backup-to")
}

func TestBackupsGoOnThroughARollingUpgrade(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cluster := testcluster.NewProcesses(t, 3)
	for _, node := range cluster.Nodes {
		node.FirstRelease = true
	}
	cluster.Restart()
	upgrade := func(node *testcluster.Node) {
		node.Stop()
		node.FirstRelease, node.Flags = false, append(node.Flags, "--backup-to", dir, "--backup-every=1s", "--backup-keep=1000")
		cluster.Restart()
	}
	old, second, third := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	addLinks(old, 0, 2)
	upgrade(third)
	await(t, third, holds(2))
	upgrade(second)
	addLinks(old, 2, 3)
	atLevelOne := await(t, third, func(b client.Backups) bool { return holds(3)(b) && b.Last.Node == second.Name }).Last
	if output, err := exec.Command(testcluster.FirstRelease(t), "restore", "--dry-run", atLevelOne.File).CombinedOutput(); err != nil {
		t.Errorf("the first release cannot read the backup: %v: %s", err, output)
	}
	// It copies every register that it holds, so its backup shows what was stored.
	stream, err := old.Admin().Backup(t.Context())
	must(t, err)
	defer stream.Close()
	_, err = archive.Read(stream, kv.Visitor{Tally: func(kv.Tally) error { return nil }, Entry: func(entry kv.Entry) error {
		if store.KindOf(entry.Key) == store.BackupSchedule {
			return errors.New("the schedule was stored at level 1")
		}
		return nil
	}})
	must(t, err)

	upgrade(old)
	testcluster.Eventually(t, func() error {
		_, err := old.Admin().Create(t.Context(), client.Create{Destination: destination(3), Slug: "needs/level-2"})
		return err
	})
	expectRestored(t, await(t, old, holds(4)).Last.File, 3)
}

func TestARestartTakesNoSecondBackupOfAnInterval(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	for _, level := range []string{"1", "2"} {
		dir := t.TempDir()
		node := testcluster.Start(t, 1, "--backup-to", dir, "--backup-every=36500d", "--hold-level", level).Nodes[0]
		first := await(t, node, holds(0)).Last
		node.Stop()
		node.Clock.Advance(time.Minute)
		node.Start()
		if again := await(t, node, holds(0)).Last; again.File != first.File || len(stored(t, dir)) != 1 {
			t.Errorf("at level %s, %s was followed by %v", level, first.File, stored(t, dir))
		}
	}
}

func TestBadFlagsAreRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--backup-to=b --backup-every=0":       "--backup-every is 0s",
		"--backup-to=b --backup-every=forever": "--backup-every is forever",
		"--backup-to=b --backup-keep=0":        "--backup-keep must be 1 or more",
		"--backup-to=gs://bucket/links":        "gs:// is no kind of storage",
		"--backup-to=s3://":                    "is not a bucket's name",
		"--backup-to=s3://id:hunter2@bucket":   "the keys go in AWS_ACCESS_KEY_ID",
	} {
		output := slugring(t, 1, append([]string{"serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir()}, strings.Fields(flags)...)...)
		if expect(t, output, want); strings.Contains(output, "hunter2") {
			t.Errorf("the error repeats a secret: %s", output)
		}
	}
}
