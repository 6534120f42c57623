package disk

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

var errSealBroken = errors.New("a .log or MANIFEST file is gone, or has changed since it stopped. " + whatToDo)

// sealStore records a hash of a closed store's manifest and of the logs that hold its unflushed writes.
// Pebble would take most damage to those for a write that a crash interrupted, and open without it.
func (k *logKeeper) sealStore(dir string, liveLogs int) error {
	seals, err := possibleSeals(k.FS, dir)
	if err != nil || len(seals) == 0 {
		return err
	}
	return k.seal.set(seals[min(liveLogs, len(seals))-1].hash)
}

func (k *logKeeper) checkSeal(dir string) error {
	if k.seal.value == 0 {
		return nil
	}
	seals, err := possibleSeals(k.FS, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, seal := range seals {
		if seal.hash == k.seal.value {
			k.oldestSealed = seal.oldestLog
			return nil
		}
	}
	return errSealBroken
}

// unsealFor withdraws the seal if making or removing a file would break it.
// Until then it stays, so that it outlasts a start that fails, as on a full disk.
func (k *logKeeper) unsealFor(path string) error {
	name := k.PathBase(path)
	number, _, isLog := wal.ParseLogFilename(name)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seal.value != 0 && (isManifestMarker(name) || isLog && number >= k.oldestSealed) {
		return k.seal.set(0)
	}
	return nil
}

type seal struct {
	hash      uint64
	oldestLog wal.NumWAL
}

// possibleSeals hashes the manifest with the newest log, with the newest two, and so on.
func possibleSeals(files vfs.FS, dir string) (seals []seal, err error) {
	store, err := pebble.Peek(dir, files)
	if err != nil {
		return nil, err
	}
	if !store.Exists {
		return nil, errMarkersGone
	}
	logs, err := wal.Scan(wal.Dir{FS: files, Dirname: dir})
	if err != nil {
		return nil, err
	}
	hash := xxhash.New()
	if err := copyFile(hash, files, store.ManifestFilename); err != nil {
		return nil, err
	}
	for _, log := range slices.Backward(logs) {
		_, path := log.SegmentLocation(0)
		if err := copyFile(hash, files, path); err != nil {
			return nil, err
		}
		seals = append(seals, seal{hash.Sum64(), log.Num})
	}
	return seals, nil
}

func copyFile(to io.Writer, files vfs.FS, path string) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, file)
	return errors.Join(err, file.Close())
}
