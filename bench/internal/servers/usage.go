package servers

import (
	"io/fs"
	"path/filepath"
	"time"
)

// A process that has ended uses nothing, so these readings count a failure as zero.

// CPU returns the processor time, user and system, used since the start.
func (p *Process) CPU() time.Duration {
	var seconds float64
	for _, member := range p.members {
		if times, err := member.Times(); err == nil {
			seconds += times.User + times.System
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

// Memory returns the resident bytes.
func (p *Process) Memory() (bytes uint64) {
	for _, member := range p.members {
		if info, err := member.MemoryInfo(); err == nil {
			bytes += info.RSS
		}
	}
	return bytes
}

// OpenFiles returns the number of descriptors, sockets among them.
func (p *Process) OpenFiles() int {
	count, _ := p.members[0].NumFDs()
	return int(count)
}

// Disk returns the size of the files in the data directory.
func (p *Process) Disk() (bytes int64) {
	_ = filepath.WalkDir(p.Dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil { // compaction removes files during the walk
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
