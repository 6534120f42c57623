package cli_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

// creators makes links on every node until it is stopped, and notes those that were acknowledged.
type creators struct {
	mu           sync.Mutex
	destinations map[string]string // by slug
	stop         func()
}

func startCreators(t *testing.T, cluster *testcluster.Cluster) *creators {
	c := &creators{destinations: map[string]string{}}
	stopped := make(chan struct{})
	var running sync.WaitGroup
	for _, node := range cluster.Nodes {
		running.Go(func() {
			admin := node.Admin()
			for i := range 5000 {
				select {
				case <-stopped:
					return
				default:
				}
				if link, err := admin.Create(t.Context(), client.Create{Destination: fmt.Sprintf("https://example.com/%s/%d", node.Name, i)}); err == nil {
					c.mu.Lock()
					c.destinations[link.Slug] = link.Destination
					c.mu.Unlock()
				}
			}
		})
	}
	c.stop = sync.OnceFunc(func() { close(stopped); running.Wait() })
	t.Cleanup(c.stop)
	return c
}

// acknowledged waits until there are that many, and returns them all.
func (c *creators) acknowledged(t *testing.T, atLeast int) (links map[string]string) {
	testcluster.Eventually(t, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if links = maps.Clone(c.destinations); len(links) < atLeast {
			return fmt.Errorf("%d links", len(links))
		}
		return nil
	})
	return links
}

func TestABackupOfFiveBusyNodesIsRestoredOnThree(t *testing.T) {
	t.Parallel()
	old := testcluster.Start(t, 5)
	load := startCreators(t, old)
	want := load.acknowledged(t, 300)
	file := filepath.Join(t.TempDir(), "links.backup")
	adminOf(t, old.Nodes[2]).run("backup", file).expect(0, "Backed up")
	load.stop()
	for _, node := range old.Nodes {
		node.Terminate()
	}

	restored := testcluster.Start(t, 3)
	adminOf(t, restored.Nodes[0]).run("restore", file).expect(0, "Restored.")
	load = startCreators(t, restored)
	for slug := range load.acknowledged(t, 300) {
		if want[slug] != "" {
			t.Errorf("%s was generated again", slug)
		}
	}
	load.stop()
	for slug, destination := range want {
		for _, node := range restored.Nodes {
			if answer := node.Visit(slug); answer.Location() != destination {
				t.Fatalf("%s on %s: %d %s, want %s", slug, node.Name, answer.Status, answer.Location(), destination)
			}
		}
	}
}

// A twin of the new cluster draws the same slugs, which forces the collision
// that a new slug key leaves to chance.
func TestGeneratedSlugsPassOverRestoredOnes(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	original := node.Dir
	startTwin := func() {
		node.Stop()
		node.Dir = t.TempDir()
		if err := os.CopyFS(node.Dir, os.DirFS(original)); err != nil {
			t.Fatal(err)
		}
		node.Start()
	}
	startTwin()
	first := node.Create("", client.Create{Destination: "https://example.com/old"})
	file := savedAs(t, "links.backup", []byte(adminOf(t, node).run("backup", "-").expect(0, "1 link").stdout))
	startTwin()
	if again := node.Create("", client.Create{Destination: "https://example.com/twin"}); again.Slug != first.Slug {
		t.Fatalf("twins drew %s and %s, so this test forces no collision", first.Slug, again.Slug)
	}

	startTwin()
	adminOf(t, node).run("restore", file).expect(0)
	second := node.Create("", client.Create{Destination: "https://example.com/new"})
	if leadsTo := node.Visit(first.Slug).Location(); second.Slug == first.Slug || leadsTo != first.Destination {
		t.Errorf("after %s was generated, the restored %s leads to %s", second.Slug, first.Slug, leadsTo)
	}
}

func TestARestoreBringsBackEveryKindOfRecord(t *testing.T) {
	t.Parallel()
	old := testcluster.Start(t, 1).Nodes[0]
	key, err := old.Admin().CreateKey(t.Context(), "team")
	if err != nil {
		t.Fatal(err)
	}
	operator{t, old.URL, key.Token}.pipe("slug,url,clicks\nteam,https://example.com/t,40\n", "import", "-").expect(0)
	click(t, old, "team", 41)
	anonymous := old.Create("", client.Create{Destination: "https://example.com/a"})
	reuse := client.Create{Destination: "https://example.com/r", Reuse: true}
	shared := old.Create("", reuse)
	old.Create(key.Token, client.Create{Slug: "deleted", Destination: "https://example.com/d"})
	old.Create("", client.Create{Slug: "blocked", Destination: "https://bad.example.org/"})
	if _, err := old.Admin().Block(t.Context(), "example.org"); err != nil || old.Admin().Delete(t.Context(), "deleted") != nil {
		t.Fatal("cannot block or delete: ", err)
	}
	file := filepath.Join(t.TempDir(), "links.backup")
	adminOf(t, old).run("backup", file).expect(0, "4 links, 1 deleted link", "3 other records")
	operator{t, old.URL, key.Token}.run("backup", file).expect(1, "admin")

	node := testcluster.Start(t, 1).Nodes[0]
	adminOf(t, node).run("restore", file).expect(0)
	if got, want := adminOf(t, node).links(), adminOf(t, old).links(); !reflect.DeepEqual(got, want) {
		t.Errorf("restored %v, want %v", got, want)
	}
	if own := (operator{t, node.URL, key.Token}).links(); len(own) != 1 || own["team"].Clicks != 41 {
		t.Errorf("the key owns %v", own)
	}
	if err := node.Client(anonymous.ManageToken).Delete(t.Context(), anonymous.Slug); err != nil {
		t.Errorf("the manage token: %v", err)
	}
	if again := node.Create("", reuse); again.Slug != shared.Slug {
		t.Errorf("find-or-create gave %s, and before %s", again.Slug, shared.Slug)
	}
	for _, slug := range []string{"deleted", "blocked"} {
		if status := node.Visit(slug).Status; status != http.StatusGone {
			t.Errorf("%s gives %d", slug, status)
		}
	}

	// A second run changes nothing, and the restored cluster's own backup is as good as the first.
	adminOf(t, node).run("restore", file).expect(0, "already")
	adminOf(t, node).run("backup", file).expect(0, "3 links, 2 deleted links", "3 other records")
	adminOf(t, testcluster.Start(t, 1).Nodes[0]).run("restore", file).expect(0, "Restored.")
}

// backupOf returns a backup of a cluster that holds a table's links.
func backupOf(t *testing.T, table string) []byte {
	t.Helper()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.pipe(table, "import", "-").expect(0)
	return []byte(admin.run("backup", "-").expect(0).stdout)
}

func TestRestoreRefusesDamageAndSurvivesInterruption(t *testing.T) {
	t.Parallel()
	const rows = 4000
	whole := backupOf(t, numberedRows(rows))
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-100] ^= 1
	for reason, data := range map[string][]byte{"cut off": whole[:len(whole)-1], "damaged": flipped, "not a slugring backup": []byte(numberedRows(1))} {
		admin.run("restore", savedAs(t, "bad", data)).expect(1, reason, "nothing was written")
	}
	file := savedAs(t, "good", whole)
	admin.run("restore", file, "--dry-run").expect(0, "4,000 links")
	if links := admin.links(); len(links) > 0 {
		t.Fatalf("%d links were written", len(links))
	}

	admin.through(t, func(request int64, _ string) bool { return request >= 4 }).run("restore", file, "--retry-for=0").expect(1, "stopped after", "again")
	if links := admin.links(); len(links) == 0 || len(links) == rows {
		t.Fatalf("the interrupted restore left %d links", len(links))
	}
	admin.run("restore", savedAs(t, "other", backupOf(t, numberedRows(1)))).expect(1, "other data")
	admin.run("restore", file).expect(0, "Restored.")
	if links := admin.links(); len(links) != rows || links["s2"].Clicks != 2 {
		t.Errorf("%d links, and s2 is %+v", len(links), links["s2"])
	}
}

func TestBackupAndRestoreNameAnUnreadableLink(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	_, err := node.Server().Store().Update(t.Context(), link.Name{Slug: "broken"}.Key(), func(kv.Value) ([]byte, error) { return []byte("\x01cut off"), nil })
	must(t, err)
	file := filepath.Join(t.TempDir(), "links.backup")
	for _, command := range [][]string{{"backup", file}, {"backup", "-"}, {"restore", file, "--dry-run"}} {
		adminOf(t, node).run(command...).expect(0, `cannot read: 1, among them ["broken"]`)
	}
}

func TestAClusterInUseTakesOnlyAMerge(t *testing.T) {
	t.Parallel()
	file := savedAs(t, "links.backup", backupOf(t, numberedRows(3)))
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	node.Create("", client.Create{Slug: "s2", Destination: "https://example.com/newer"})

	admin.run("restore", file).expect(1, "in use", "--merge")
	if links := admin.links(); len(links) != 1 {
		t.Fatalf("the refused restore left %v", links)
	}
	// A backup may hold the audit entry of its own taking.
	source, err := backup.Open(t.Context(), []string{file})
	must(t, err)
	defer source.Close()
	admin.run("restore", file, "--merge").expect(0, `link "s2"`, fmt.Sprintf("%d records added", 2+source.Audit), "1 kept")
	if links := admin.links(); len(links) != 3 || links["s2"].Destination != "https://example.com/newer" || links["s2"].Clicks != 0 || links["s1"].Clicks != 1 {
		t.Errorf("after the merge: %+v", links)
	}
}

func TestALostMajorityIsRestoredFromASurvivorAndAnOlderBackup(t *testing.T) {
	t.Parallel()
	const rows = 200
	old := testcluster.Start(t, 4)
	survivor, admin := old.Nodes[0], adminOf(t, old.Nodes[0])
	admin.pipe(numberedRows(rows), "import", "-").expect(0)
	file := filepath.Join(t.TempDir(), "links.backup")
	admin.run("backup", file).expect(0)
	admin.pipe(numberedRows(2*rows), "import", "-").expect(0)
	for _, node := range old.Nodes[1:] {
		node.Stop()
	}
	admin.run("backup", file).expect(1, "no backup was made")
	admin.run("restore", survivor.Dir, "--dry-run").expect(1, "in use", "Stop that one first\n")
	survivor.Stop()

	admin = adminOf(t, testcluster.Start(t, 1).Nodes[0])
	whole := admin.run("restore", old.Nodes[1].Dir, old.Nodes[2].Dir, survivor.Dir, survivor.Dir+"/", "--dry-run").expect(0, "hold 400 links", "It is sound")
	if whole.stderr != "" {
		t.Errorf("three of four directories have a majority of each partition, but: %s", whole.stderr)
	}
	admin.run("restore", survivor.Dir, "--dry-run").expect(0, "may be incomplete")
	admin.run("restore", survivor.Dir, file).expect(1, "--merge")
	admin.run("restore", survivor.Dir).expect(0, "have no whole copy here", "too few copies")
	admin.run("restore", file, "--merge").expect(0, "0 kept")
	links := admin.links()
	for i := range rows {
		if link := links[fmt.Sprint("s", i)]; link.Clicks != uint64(i%3) || link.Slug == "" {
			t.Fatalf("link %d of the backup is %+v", i, link)
		}
	}
	if len(links) <= rows {
		t.Errorf("the survivor added none of the links made after the backup")
	}
}

func TestABackupThatBreaksOffLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	whole := backupOf(t, numberedRows(3))
	breaking := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(whole[:len(whole)-40]) }))
	defer breaking.Close()
	file := savedAs(t, "links.backup", whole)
	operator{t, breaking.URL, "any"}.run("backup", file).expect(1, "no backup was made", "cut off")
	kept, _ := os.ReadFile(file)
	if beside, _ := filepath.Glob(file + "*"); !bytes.Equal(kept, whole) || len(beside) != 1 {
		t.Errorf("%d of %d bytes are left, in %s", len(kept), len(whole), strings.Join(beside, " "))
	}
}

func TestANodeWhoseLogsWereDeletedSaysSoAndRestoresWhatIsLeft(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	admin.pipe(numberedRows(10), "import", "-").expect(0)
	node.Stop()
	node.Start() // which moves those links from the log into a table
	admin.pipe(numberedRows(20), "import", "-").expect(0)
	node.Stop()
	removeLogsIn(t, node.Dir)
	failedStart(t, testcluster.FreeAddr(t), node.Dir).expect(1, ".log file is gone", "slugring restore")
	adminOf(t, testcluster.Start(t, 1).Nodes[0]).run("restore", node.Dir).expect(0, "hold 10 links", "too few copies")
}

func TestARestoreReadsPastADamagedTableAndSaysWhatItCost(t *testing.T) {
	t.Parallel()
	const links = 3000
	cluster := testcluster.Start(t, 2)
	admin := adminOf(t, cluster.Nodes[0])
	admin.pipe(numberedRows(links), "import", "-").expect(0)
	for _, node := range cluster.Nodes {
		node.Stop()
	}
	cluster.Restart() // which moves the links from the log into a table
	for _, node := range cluster.Nodes {
		node.Stop()
	}
	damaged, whole := cluster.Nodes[0].Dir, cluster.Nodes[1].Dir
	damageLinksIn(t, damaged)

	target := testcluster.Start(t, 1).Nodes[0]
	adminOf(t, target).run("restore", "--dry-run", damaged, whole).expect(0, "hold 3,000 links")
	adminOf(t, target).run("restore", damaged).expect(0, "no whole copy", "hold 2,")
}

func TestAnOlderCopyOfANodeHidesNoDamageInTheNewer(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	node.Stop()
	older := t.TempDir()
	must(t, os.CopyFS(older, os.DirFS(node.Dir)))
	node.Start()
	admin := adminOf(t, node)
	admin.pipe(numberedRows(3000), "import", "-").expect(0)
	node.Stop()
	node.Start() // which moves the links from the log into a table
	node.Stop()
	expectInEitherOrder := func(warning string) {
		t.Helper()
		admin.run("restore", "--dry-run", older, node.Dir).expect(0, warning)
		admin.run("restore", "--dry-run", node.Dir, older).expect(0, warning)
	}

	removeLogsIn(t, node.Dir)
	expectInEitherOrder("too few copies")
	damageLinksIn(t, node.Dir)
	expectInEitherOrder("no whole copy")
}

func removeLogsIn(t *testing.T, dir string) {
	logs, _ := filepath.Glob(filepath.Join(dir, "*", "*.log"))
	for _, log := range logs {
		must(t, os.Remove(log))
	}
}

// damageLinksIn flips a bit among the links of a directory's tables.
func damageLinksIn(t *testing.T, dir string) {
	tables, _ := filepath.Glob(filepath.Join(dir, "*", "*.sst"))
	for _, table := range slices.Backward(tables) {
		content, err := os.ReadFile(table)
		must(t, err)
		if pieces := bytes.Split(content, []byte("example.com")); len(pieces) > 10 {
			pieces[len(pieces)/2][0] ^= 1 // which is a part of content
			must(t, os.WriteFile(table, content, 0o600))
			return
		}
	}
	t.Fatalf("none of %v holds links", tables)
}
