package web_test

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestFilesThroughTheAPI(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	send := func(query, file string) testcluster.Answer {
		return node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/import" + query, Token: testcluster.AdminToken, Body: file})
	}
	const rows = client.MaxBatchLinks + 5
	file := bytes.NewBufferString("slug;long url;title;created\n")
	for i := range rows {
		fmt.Fprintf(file, "row%d;https://example.com/%d;=SUM(A1);03/04/2020\n", i, i)
	}
	// The first of these conflicts with a row of an earlier batch.
	file.WriteString("row0;https://example.com/other;;\napi;https://example.com/;;\n")

	t.Run("a dry run reports what the import then does", func(t *testing.T) {
		for _, c := range []struct {
			query, want string
			visit       int
		}{
			{"?dryRun=true&dateOrder=dmy", "true 1005 0 2 20", http.StatusNotFound},
			{"?dateOrder=dmy", "true 1005 0 2 20", http.StatusFound},
			{"?dateOrder=dmy", "true 0 1005 2 0", http.StatusFound},
		} {
			var got client.ImportedFile
			send(c.query, file.String()).Expect(t, http.StatusOK).Decode(t, &got)
			if summary := fmt.Sprint(got.Complete, got.Added, got.Present, got.LeftOut, len(got.Links)); summary != c.want {
				t.Fatalf("%s gave %s, want %s", c.query, summary, c.want)
			}
			if last := got.Problems[1]; last.Line != rows+3 || last.Code != code.SlugReserved {
				t.Errorf("%s reports %+v", c.query, last)
			}
			if err := node.Answers("row7", c.visit); err != nil {
				t.Error(err)
			}
		}
	})

	t.Run("an export's parts make one file", func(t *testing.T) {
		for format, lines := range map[string]int{"csv": rows + 1, "jsonl": rows} {
			var whole string
			for next := []string{"", "/api/v1/export?format=" + format}; next != nil; {
				part := node.Do(testcluster.Request{Path: next[1], Token: testcluster.AdminToken}).Expect(t, http.StatusOK)
				whole, next = whole+part.Body, regexp.MustCompile(`^<(.+)>; rel="next"$`).FindStringSubmatch(part.Header.Get("Link"))
			}
			if got := strings.Count(whole, "\n"); got != lines || strings.Contains(whole, ",=SUM") || !strings.Contains(whole, "2020-04-03") {
				t.Errorf("the %s has %d lines, want %d: %.300s", format, got, lines, whole)
			}
			send("", whole).Expect(t, http.StatusOK, `"added":0`, `"present":1005`, `"noted":0`)
		}
		node.Do(testcluster.Request{Path: "/api/v1/export?format=xml", Token: testcluster.AdminToken}).Expect(t, http.StatusBadRequest, "format")
	})

	t.Run("a refused file adds nothing", func(t *testing.T) {
		const row = "never,https://example.com/\n"
		send("", "").Expect(t, http.StatusBadRequest, "file_unreadable", "empty")
		send("", "PK\x03\x04").Expect(t, http.StatusBadRequest, "file_unreadable", "workbook")
		send("", `[{"slug": "never", "url": "https://example.com/"}, {"slug": "bro`).Expect(t, http.StatusBadRequest, "file_unreadable")
		send("", "slug,url\n"+strings.Repeat(row, 100_001)).Expect(t, http.StatusRequestEntityTooLarge, "file_too_long")
		send("?dryRun=yes", "slug,url\n"+row).Expect(t, http.StatusBadRequest, "dryRun")
		send("?dateOrder=ymd", "slug,url\n"+row).Expect(t, http.StatusBadRequest, "dateOrder")
		if err := node.Answers("never", http.StatusNotFound); err != nil {
			t.Error(err)
		}
	})
}
