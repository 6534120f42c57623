package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on a terminal, and nothing elsewhere.
type progress struct {
	mu    sync.Mutex // an import reads and prints on different goroutines, and the bar's Clear takes no lock
	bar   *progressbar.ProgressBar
	shown bool
}

// newProgress counts up to total, which is -1 if it is not known.
func (c *console) newProgress(what string, total int64, options ...progressbar.Option) *progress {
	out := io.Discard
	if file, ok := c.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		out = file
	}
	return &progress{shown: out != io.Discard, bar: progressbar.NewOptions64(cmp.Or(total, -1), append(options,
		progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0),
	)...)}
}

// reading moves the bar by the bytes that are read. A file that grows meanwhile is no error.
func (p *progress) reading(from io.Reader) io.Reader { return io.TeeReader(from, p) }

func (p *progress) Write(data []byte) (int, error) {
	p.advance(len(data))
	return len(data), nil
}

func (p *progress) advance(by int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Add(by)
}

// printf writes a line where the bar was.
func (p *progress) printf(to io.Writer, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Clear()
	fmt.Fprintf(to, format+"\n", args...)
}

func (p *progress) erase() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Clear()
}

// counted spells a number of things, such as "1,204 links".
func counted(count int, thing string) string {
	return humanize.Comma(int64(count)) + " " + english.PluralWord(count, thing, "")
}

// describe changes what the bar says and where it stands.
func (p *progress) describe(what string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bar.Describe(what)
	p.bar.ChangeMax64(max(total, 1))
	_ = p.bar.Set64(min(done, max(total, 1)-1)) // a full bar is not drawn again
}
