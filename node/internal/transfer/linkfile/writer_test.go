package linkfile

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
)

func TestNoCellStartsAFormula(t *testing.T) {
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{"=1+1", "+1", "-a", "@SUM(A1)", "＝1", "'=1", "''-", "' =1", "'plain", "a=1"} {
		var file bytes.Buffer
		writer := NewCSVWriter(&file)
		link := client.ExportedLink{Slug: text, Destination: "https://a.test", Title: text, Tags: []string{text, "b"}, CreatedAt: created}
		if err := writer.Write(link); err != nil || writer.Flush() != nil {
			t.Fatal(err)
		}
		table, err := csv.NewReader(bytes.NewReader(file.Bytes())).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range table[1] {
			if strings.IndexAny(cell, "=+-@＝\t\r") == 0 {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
		expect(t, file.String(), text+" > https://a.test title="+text+" tags="+text+"+b created=2030-01-01T00:00:00Z")
	}
}

func TestAnExportOfNoLinksHasItsHeader(t *testing.T) {
	var file bytes.Buffer
	if err := NewCSVWriter(&file).Flush(); err != nil {
		t.Fatal(err)
	}
	if rows, notes := summarize(&file, ""); len(rows)+len(notes) > 0 {
		t.Errorf("rows %q, notes %q", rows, notes)
	}
}
