package disk

import (
	"errors"
	"fmt"
)

// Format returns the number in the data directory's FORMAT file. It is at least the roster's level.
func (d *Disk) Format() int { return int(d.format.Load()) }

// RaiseFormat syncs a format that builds below that level refuse, so that the roster after the
// given one may have that level. The format falls again if a later roster turns out not to.
func (d *Disk) RaiseFormat(roster uint64, level int) error {
	d.adopting <- struct{}{}
	defer func() { <-d.adopting }()
	if d.View().Roster.Number != roster {
		return errors.New("the roster has changed")
	}
	return d.setFormat(max(level, d.Format()))
}

// setFormat needs the adopting token.
func (d *Disk) setFormat(level int) error {
	if level > d.options.Level {
		return fmt.Errorf("a newer slugring: the cluster is at level %d, and this release supports level %d", level, d.options.Level)
	}
	if level == d.Format() {
		return nil
	}
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	// After a failure the file may hold either number. Assuming the lower makes the next raise write it again.
	d.format.Store(int64(min(level, d.Format())))
	if err := writeFormat(d.options.FS, d.options.Dir, level); err != nil {
		return fmt.Errorf("write %s: %w", formatFile, err)
	}
	d.format.Store(int64(level))
	return nil
}
