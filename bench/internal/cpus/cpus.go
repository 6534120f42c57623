// Package cpus divides a machine's processors between the load generator and
// the servers. It imports nothing of the project.
package cpus

// Set is a list of processor numbers.
type Set []int

// Layout says where the load generator and the servers run.
type Layout struct {
	Generator, Servers Set
	// Loops is how many threads make load.
	Loops int
	// Split is true when the two sets have no processor in common.
	Split bool
}

// Shared lets everything run anywhere in all.
func Shared(all Set) Layout {
	return Layout{Generator: all, Servers: all, Loops: max(1, len(all)/2)}
}

// Split gives each side half of all, and an odd processor to the generator: a
// request costs it about what it costs the fastest server. Where that cannot
// be done it is Shared.
func Split(all Set) Layout {
	if !canPin || len(all) < 2 {
		return Shared(all)
	}
	half := len(all) / 2
	return Layout{Servers: all[:half], Generator: all[half:], Loops: len(all) - half, Split: true}
}
