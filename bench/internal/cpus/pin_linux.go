package cpus

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

const canPin = true

// Available returns the processors that this process may use.
func Available() (Set, error) {
	var mask unix.CPUSet
	if err := unix.SchedGetaffinity(0, &mask); err != nil {
		return nil, fmt.Errorf("read CPU affinity: %w", err)
	}
	var set Set
	for cpu := 0; len(set) < mask.Count(); cpu++ {
		if mask.IsSet(cpu) {
			set = append(set, cpu)
		}
	}
	return set, nil
}

// Run calls work on a thread that is confined to the set. A process that work
// starts inherits the confinement. An empty set confines nothing.
func (s Set) Run(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if len(s) == 0 {
		return work()
	}
	var before, mask unix.CPUSet
	for _, cpu := range s {
		mask.Set(cpu)
	}
	if err := errors.Join(unix.SchedGetaffinity(0, &before), unix.SchedSetaffinity(0, &mask)); err != nil {
		return fmt.Errorf("pin to CPUs %v: %w", s, err)
	}
	return errors.Join(work(), unix.SchedSetaffinity(0, &before))
}
