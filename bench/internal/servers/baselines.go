package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/baseline"
	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/links"
)

// The baselines, as reports call them.
const (
	Empty    = "empty handler"
	Pebble   = "plain Pebble"
	Nginx    = "nginx"
	NginxTLS = "nginx with TLS"
	Etcd     = "etcd"
)

// IsBaseline reports whether a system of that name is something other than slugring.
func IsBaseline(name string) bool {
	return name == Empty || name == Pebble || name == Nginx || name == NginxTLS || name == Etcd
}

// Baseline returns a running baseline that serves count links. Its error is
// exec.ErrNotFound if the program is not installed.
func (l *Lab) Baseline(ctx context.Context, name string, count int, set cpus.Set) (*System, error) {
	dir, err := l.scratchDir("baseline")
	if err != nil {
		return nil, err
	}
	s := &System{Name: name, Links: links.Numbered(count), scratch: dir}
	switch name {
	case Empty:
		s.Links = links.AllToFirst(count)
		err = l.addGoBaseline(s, baseline.Empty, set)
	case Pebble:
		err = errors.Join(baseline.Fill(filepath.Join(dir, "data"), s.Links), l.addGoBaseline(s, baseline.Pebble, set))
	case Nginx:
		err = l.addNginx(s, set)
	case NginxTLS:
		err = errors.Join(s.secure(), l.addNginx(s, set))
	case Etcd:
		err = l.addEtcd(s, set)
	}
	if err == nil {
		err = s.Start(ctx)
	}
	if err == nil && (name == Nginx || name == NginxTLS) {
		err = s.Processes[0].adoptWorkers(ctx, len(set))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// addProcess adds a process that is ready when it answers readyPath.
func (l *Lab) addProcess(s *System, set cpus.Set, readyPath string) (*Process, error) {
	address, err := l.freeAddresses(1)
	if err != nil {
		return nil, err
	}
	p := &Process{
		Name: s.Name, URL: s.urlOf(address[0]), transport: s.transport, cpus: set, readyPath: readyPath,
		logPath: filepath.Join(s.scratch, fmt.Sprintf("%d.log", len(s.Processes))),
	}
	s.Processes = append(s.Processes, p)
	return p, nil
}

func (l *Lab) addGoBaseline(s *System, kind string, set cpus.Set) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	p, err := l.addProcess(s, set, "/")
	if err != nil {
		return err
	}
	p.command = []string{self, baseline.Command, kind, p.URL.Host, filepath.Join(s.scratch, "data")}
	return nil
}

const nginxConfig = `daemon off;
worker_processes %d;
pid nginx.pid;
error_log stderr;
events { worker_connections 8192; }
http {
	access_log access.log;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	keepalive_requests 1000000000;
	map_hash_max_size %d;
	map_hash_bucket_size 256;
	map $uri $destination { include links.map; }
	server {
		listen %s reuseport%s;
		location = / { return 204; }
		location / {
			if ($destination = "") { return 404; }
			return 302 $destination;
		}
	}
}
`

func (l *Lab) addNginx(s *System, set cpus.Set) error {
	program, err := exec.LookPath("nginx")
	if err != nil { // Debian keeps it off an ordinary user's path
		if program, _ = exec.LookPath("/usr/sbin/nginx"); program == "" {
			return err
		}
	}
	p, err := l.addProcess(s, set, "/")
	if err != nil {
		return err
	}
	p.command = []string{program, "-p", s.scratch, "-c", "nginx.conf"}
	var entries bytes.Buffer
	for i := range s.Links.Len() {
		fmt.Fprintf(&entries, "/%s %s;\n", s.Links.Slug(i), s.Links.AppendDestination(nil, i))
	}
	var secured string
	if s.TLS != nil {
		secured = fmt.Sprintf(" ssl; ssl_protocols TLSv1.3; ssl_certificate %s; ssl_certificate_key %s", certificateFile, keyFile)
	}
	config := fmt.Appendf(nil, nginxConfig, len(set), 2*s.Links.Len()+1024, p.URL.Host, secured)
	return errors.Join(
		os.WriteFile(filepath.Join(s.scratch, "links.map"), entries.Bytes(), 0o600),
		os.WriteFile(filepath.Join(s.scratch, "nginx.conf"), config, 0o600))
}

// adoptWorkers makes the process's usage include that of its children, once there are so many.
func (p *Process) adoptWorkers(ctx context.Context, count int) error {
	return Retry(ctx, startLimit, 10*time.Millisecond, func() error {
		workers, err := p.members[0].ChildrenWithContext(ctx)
		if err != nil || len(workers) < count {
			return errors.Join(fmt.Errorf("%s has %d of its %d workers", p.Name, len(workers), count), err)
		}
		p.members = append(p.members, workers...)
		return nil
	})
}

func (l *Lab) addEtcd(s *System, set cpus.Set) error {
	const members = 3
	program, err := exec.LookPath("etcd")
	if err != nil {
		return err
	}
	peers, err := l.freeAddresses(members)
	if err != nil {
		return err
	}
	var cluster []string
	for i, peer := range peers {
		cluster = append(cluster, fmt.Sprintf("etcd%d=http://%s", i, peer))
	}
	for _, member := range cluster {
		p, err := l.addProcess(s, set, "/health")
		if err != nil {
			return err
		}
		name, peerURL, _ := strings.Cut(member, "=")
		p.command = []string{
			program, "--name=" + name, "--data-dir=" + filepath.Join(s.scratch, name),
			"--listen-client-urls=" + p.URL.String(), "--advertise-client-urls=" + p.URL.String(),
			"--listen-peer-urls=" + peerURL, "--initial-advertise-peer-urls=" + peerURL,
			"--initial-cluster=" + strings.Join(cluster, ","),
		}
	}
	return nil
}
