//go:build !linux

package cpus

import "runtime"

const canPin = false

// Available returns the processors that this process may use.
func Available() (Set, error) {
	set := make(Set, runtime.NumCPU())
	for cpu := range set {
		set[cpu] = cpu
	}
	return set, nil
}

// Run calls work. Only Linux can confine it to the set.
func (s Set) Run(work func() error) error { return work() }
