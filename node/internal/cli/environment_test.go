package cli

import (
	"slices"
	"testing"

	"github.com/alecthomas/kong"
)

// A variable that is left set acts on every later command, so a new switch has none unless it is harmless.
func TestNoSwitchThatDestroysHasAVariable(t *testing.T) {
	harmless := []string{"help", "json"}
	parser := kong.Must(&commands{}, kong.DefaultEnvars("SLUGRING"), kong.Vars{"cacheSize": "1MiB"})
	for _, command := range parser.Model.Leaves(false) {
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			hasVariable := slices.ContainsFunc(flag.Envs, func(name string) bool { return name != "-" })
			if command.Name != "serve" && command.Name != "dev" && flag.IsBool() && hasVariable && !slices.Contains(harmless, flag.Name) {
				t.Errorf("%s --%s reads %v", command.Path(), flag.Name, flag.Envs)
			}
		}
	}
}
