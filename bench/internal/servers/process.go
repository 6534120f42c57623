package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/slugring/slugring/bench/internal/cpus"
)

const (
	startLimit = 2 * time.Minute
	stopLimit  = 30 * time.Second
)

var errExited = errors.New("exited")

// Process is one server, which can be started again after it ends.
type Process struct {
	Name string
	URL  *url.URL
	Dir  string // its data

	command   []string
	env       []string
	cpus      cpus.Set
	logPath   string
	transport http.RoundTripper
	readyPath string // answers below 400 once the server is ready

	members []*process.Process // itself, then any workers
	exited  chan struct{}
}

// Start runs the process, without waiting for it to be ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, ownGroup()
	cmd.Env = append(cleanEnvironment(), p.env...)
	if err := p.cpus.Run(cmd.Start); err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	p.members, p.exited = []*process.Process{{Pid: int32(cmd.Process.Pid)}}, exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	return nil
}

// cleanEnvironment leaves out settings that could make a server of the
// benchmark join, or a command of it reach, the user's real cluster.
func cleanEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SLUGRING_") || strings.HasPrefix(entry, "ETCD_")
	})
}

// AwaitReady returns once the process serves requests.
func (p *Process) AwaitReady(ctx context.Context) error {
	err := Retry(ctx, startLimit, 10*time.Millisecond, func() error {
		return cmp.Or(p.Err(), Client{URL: p.URL, Transport: p.transport}.probe(ctx, p.readyPath))
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, errExited) {
		return fmt.Errorf("%s is not ready %w\n%s", p.Name, err, p.logTail())
	}
	return err
}

// Running reports whether the process was started and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.exited != nil
	}
}

// Err returns the end of the log, as an error, if the process is not running.
func (p *Process) Err() error {
	if p.Running() {
		return nil
	}
	return fmt.Errorf("%s %w; its log ends:\n%s", p.Name, errExited, p.logTail())
}

func (p *Process) logTail() string {
	const tailBytes = 4 << 10
	log, err := os.Open(p.logPath)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	_, _ = log.Seek(-tailBytes, io.SeekEnd) // a shorter log is read whole
	tail, _ := io.ReadAll(log)
	return string(tail)
}

func (p *Process) signal(signal syscall.Signal) {
	if p.Running() {
		_ = syscall.Kill(-int(p.members[0].Pid), signal) // fails only if it has just ended
	}
}

// Pause freezes the process until Resume.
func (p *Process) Pause() { p.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() { p.signal(syscall.SIGCONT) }

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	if p.Running() {
		p.signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Stop asks the process to end, and kills it if it does not.
func (p *Process) Stop() {
	if !p.Running() {
		return
	}
	p.signal(syscall.SIGTERM)
	p.Resume()
	select {
	case <-p.exited:
	case <-time.After(stopLimit):
		p.Kill()
	}
}
