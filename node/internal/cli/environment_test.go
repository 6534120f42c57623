package cli

import (
	"slices"
	"testing"

	"github.com/alecthomas/kong"
)

// A variable that is left set acts on every later command. So a flag of a client command has one only if it
// says how to reach a service, or if the first release read it.
func TestOnlyTheListedClientFlagsHaveVariables(t *testing.T) {
	everywhere := []string{"url", "token", "token-file", "json", "retry-for"}
	byCommand := map[string][]string{
		"list": {"limit"}, "top": {"window", "limit"}, "export": {"format"},
		"stats": {"tz", "interval"}, "visits": {"tz"}, "unknown-slugs": {"tz"},
		"import": {"date-order", "source-token", "source-token-file", "source-timeout"},
	}
	parser := kong.Must(&commands{}, kong.DefaultEnvars("SLUGRING"), kong.Vars{"cacheSize": "1MiB"})
	for _, command := range parser.Model.Leaves(false) {
		if slices.Contains([]string{"serve", "dev", "health"}, command.Name) {
			continue
		}
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			hasVariable := slices.ContainsFunc(flag.Envs, func(name string) bool { return name != "-" })
			if listed := slices.Contains(slices.Concat(everywhere, byCommand[command.Path()]), flag.Name); hasVariable != listed && flag.Name != "help" {
				t.Errorf("%s --%s reads %v", command.Path(), flag.Name, flag.Envs)
			}
		}
	}
}
