package cli_test

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var importRows = flag.Int("import-rows", 1_000_000, "the size of BenchmarkImport's larger file")

// BenchmarkImport imports a file and a tenth of it, each into three new node
// processes, with the real binary. Run it with -benchtime 1x -timeout 30m.
func BenchmarkImport(b *testing.B) {
	var smallPeak float64
	for _, rows := range []int{*importRows / 10, *importRows} {
		b.Run(fmt.Sprint(rows, "rows"), func(b *testing.B) {
			if b.N > 1 {
				b.Skip("a second import would find every link there; pass -benchtime 1x")
			}
			file, node := writeShlinkExport(b, rows), testcluster.StartProcesses(b, 3).Nodes[0]
			b.ResetTimer()
			output, peak := peakMiB(b, exec.Command(testcluster.Binary(b), "import", file, "--json", "--url", node.URL, "--token", testcluster.AdminToken))
			b.StopTimer()
			last := fmt.Sprintf("%07x", rows-1)
			if !strings.Contains(output, fmt.Sprintf(`"added": %d,`, rows)) || !strings.Contains(node.Visit(last).Location(), last) {
				b.Fatalf("not every row went in: %s", output)
			}
			b.ReportMetric(b.Elapsed().Seconds(), "s")
			b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(peak, "importer-MiB")
			if smallPeak > 0 {
				b.ReportMetric(peak/smallPeak, "memory-ratio")
			}
			smallPeak = peak
		})
	}
}

// writeShlinkExport gives every row a title, a tag, a date and a click total.
func writeShlinkExport(b *testing.B, rows int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "short_urls.csv"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "createdAt,shortCode,longUrl,title,tags,visits")
	for i := range rows {
		created := time.Unix(1_600_000_000+60*int64(i), 0).UTC().Format(time.RFC3339)
		fmt.Fprintf(out, "%s,%07x,https://example.com/articles/%07[2]x/a-title-of-usual-length?utm_source=newsletter,Article %[2]d,tag%d,%d\n", created, i, i%50, 1+i%1000)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// peakMiB runs a command and watches its peak resident memory. The figure that
// wait returns would not do: Linux starts it at the parent's.
func peakMiB(b *testing.B, command *exec.Cmd) (output string, peak float64) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("measuring memory needs Linux's /proc")
	}
	var printed strings.Builder
	command.Stdout, command.Stderr = &printed, &printed
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("%v: %s", err, &printed)
			}
			return printed.String(), peak
		case <-time.After(50 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)) // gone once it ends
			_, figure, _ := strings.Cut(string(status), "VmHWM:")
			var kiB float64
			if _, err := fmt.Sscan(figure, &kiB); err == nil {
				peak = kiB / 1024
			}
		}
	}
}
