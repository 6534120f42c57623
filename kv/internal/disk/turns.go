package disk

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/yield"
)

// Poller lets long loops take turns with requests.
func (d *Disk) Poller() *yield.Poller { return d.poller }

// yieldingTables makes flushes and compactions take turns with requests.
// Pebble writes a table block by block, and holds no lock meanwhile.
type yieldingTables struct {
	vfs.FS
	poller *yield.Poller
}

func (y yieldingTables) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := y.FS.Create(path, category)
	if err != nil || !strings.HasSuffix(path, ".sst") {
		return file, err
	}
	return yieldingTable{file, y.poller.Background()}, nil
}

type yieldingTable struct {
	vfs.File
	worker *yield.Worker
}

func (y yieldingTable) Write(data []byte) (int, error) {
	y.worker.Offer()
	return y.File.Write(data)
}
