package disk

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/yield"
)

// Yield lets requests run now and then, in a long loop on a lone processor.
func (d *Disk) Yield() { d.turns.Offer() }

// yieldingTables makes flushes and compactions take turns with requests.
// Pebble writes a table block by block, and holds no lock meanwhile.
type yieldingTables struct {
	vfs.FS
	turns *yield.Turns
}

func (y yieldingTables) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := y.FS.Create(path, category)
	if err != nil || !strings.HasSuffix(path, ".sst") {
		return file, err
	}
	return yieldingTable{file, y.turns}, nil
}

type yieldingTable struct {
	vfs.File
	turns *yield.Turns
}

func (y yieldingTable) Write(data []byte) (int, error) {
	y.turns.Offer()
	return y.File.Write(data)
}
