// Package upgrade_test takes clusters from one level to the next, and has them forget.
package upgrade_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

type (
	node    = testcluster.Node
	request = testcluster.Request
)

const (
	admin   = testcluster.AdminToken
	browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	// secret is in every text that must be forgotten.
	secret = "s3cret"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func click(n *node, slug string) testcluster.Answer {
	return n.Do(request{Path: "/" + slug, Header: map[string]string{"User-Agent": browser}})
}

func awaitClicks(t *testing.T, n *node, slug string, want uint64) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		stats, err := n.Admin().Stats(t.Context(), slug, client.StatsQuery{})
		if err == nil && stats.TotalClicks != want {
			err = fmt.Errorf("%s has %d clicks on %s, want %d", slug, stats.TotalClicks, n.Name, want)
		}
		return err
	})
}

// clickSecretly leaves a click whose referrer must be forgotten with the link.
func clickSecretly(t *testing.T, n *node, slug string) {
	t.Helper()
	n.Do(request{Path: "/" + slug, Header: map[string]string{"User-Agent": browser, "Referer": "https://" + secret + ".example/"}}).Expect(t, http.StatusFound)
	awaitClicks(t, n, slug, 1)
}

func listed(t testing.TB, n *node) map[string]string {
	t.Helper()
	destinations := map[string]string{}
	for query := (client.ListQuery{Limit: 100}); ; {
		page, err := n.Admin().List(t.Context(), query)
		must(t, err)
		for _, l := range page.Links {
			destinations[l.Slug] = l.Destination
		}
		if page.NextCursor == nil {
			return destinations
		}
		query.Cursor = *page.NextCursor
	}
}

func set(t testing.TB, n *node, settings client.Settings) {
	t.Helper()
	_, err := n.Admin().ChangeSettings(t.Context(), settings)
	must(t, err)
}

func awaitLevel(t testing.TB, c *testcluster.Cluster, level int) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		return c.Each(func(n *node) error {
			status, err := n.Admin().Cluster(t.Context())
			if err == nil && status.Level != level {
				err = fmt.Errorf("%s is at level %d, held by %v", n.Name, status.Level, status.Holdouts)
			}
			return err
		})
	})
}

func saveBackup(t *testing.T, n *node) (path string) {
	t.Helper()
	stream, err := n.Admin().Backup(t.Context())
	must(t, err)
	defer stream.Close()
	path = filepath.Join(t.TempDir(), "links.backup")
	_, err = backup.Save(path, stream)
	must(t, err)
	return path
}

func restore(t *testing.T, n *node, paths ...string) error {
	source, err := backup.Open(t.Context(), paths)
	must(t, err)
	defer source.Close()
	restorer := backup.Restorer{Client: n.Admin(), Retry: &client.Retry{}, Loaded: func(int, client.RestoredRecords) {}}
	return restorer.Run(t.Context(), source)
}

// traces returns an error for each record that has the secret, or that has one of the IDs and is no purged link's tombstone.
func traces(walk func(kv.Visitor) error, ids ...uint64) (found error) {
	note := func(key string, data []byte) {
		record := append([]byte(key), data...)
		hasID := func(id uint64) bool {
			return bytes.Contains(record, binary.BigEndian.AppendUint64(nil, id)) ||
				bytes.Contains(record, binary.LittleEndian.AppendUint64(nil, id)) || strings.Contains(key, fmt.Sprintf("%016x", id))
		}
		name, isLink := link.NameOf(key)
		l, _ := link.Decode(name, kv.Value{Data: data})
		if bytes.Contains(record, []byte(secret)) || (!isLink || !l.Purged) && slices.ContainsFunc(ids, hasID) {
			found = errors.Join(found, fmt.Errorf("%q holds %.200q", key, data))
		}
	}
	err := walk(kv.Visitor{
		Entry: func(entry kv.Entry) error { note(entry.Key, entry.Data); return nil },
		Tally: func(tally kv.Tally) error { note(tally.Key, tally.Detail); return nil },
	})
	return errors.Join(err, found)
}

func inBackup(t *testing.T, n *node) func(kv.Visitor) error {
	return func(visit kv.Visitor) error {
		file, err := os.Open(saveBackup(t, n))
		must(t, err)
		defer file.Close()
		_, err = archive.Read(file, visit)
		return err
	}
}

func inStore(t *testing.T, n *node) func(kv.Visitor) error {
	return func(visit kv.Visitor) error { return n.Server().Store().Walk(t.Context(), visit) }
}

// stored returns what a slug's register holds.
func stored(t *testing.T, n *node, slug string) link.Link {
	t.Helper()
	name := link.Name{Slug: slug}
	value, err := n.Server().Store().Read(t.Context(), name.Key())
	must(t, err)
	l, err := link.Decode(name, value)
	must(t, err)
	return l
}

func awaitPurged(t *testing.T, n *node, slugs ...string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		for _, slug := range slugs {
			if !stored(t, n, slug).Purged {
				return fmt.Errorf("%s is not purged", slug)
			}
		}
		return nil
	})
}

func jsonOf(create client.Create) string {
	body, _ := json.Marshal(create) // no field can fail
	return string(body)
}

func expectSlugClosed(t *testing.T, n *node, token, slug string) {
	t.Helper()
	body := jsonOf(client.Create{Slug: slug, Destination: "https://example.com/stranger"})
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/links", Token: token, Body: body}).Expect(t, http.StatusConflict, "belonged to a deleted link")
}
