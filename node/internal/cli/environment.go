package cli

import (
	"github.com/alecthomas/kong"
)

// overrideEnvironment keeps a variable from contradicting a flag of another name. kong calls it for each
// part of the command line, after it has read the environment and before it stores the flags.
func overrideEnvironment(line *kong.Context, part *kong.Path) error {
	if part.Flag == nil {
		return nil
	}
	for _, other := range line.Flags() {
		if overrides(part.Flag.Name, other.Name) {
			other.Target.SetZero()
		}
	}
	return nil
}

func overrides(flag, other string) bool {
	return flag == other+"-file" || other == flag+"-file" || flag == "format" && other == "json"
}
