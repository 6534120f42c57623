package cli

import (
	"slices"

	"github.com/alecthomas/kong"
)

// overrideEnvironment keeps a variable from contradicting a flag of another name. kong calls it for each
// part of the command line, after it has read the environment and before it stores the flags.
func overrideEnvironment(line *kong.Context, part *kong.Path) error {
	if part.Flag == nil {
		dropPublishedSecrets(line.Flags())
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

// dropPublishedSecrets lets a secret's file win over the public default that cluster-compose.yml
// puts in the secret's variable. Compose cannot leave one variable out when another is set.
func dropPublishedSecrets(flags []*kong.Flag) {
	published := []string{"public-cluster-secret-for-local-use-only", "public-admin-token-for-local-use-only"}
	for _, secret := range flags {
		hasFile := slices.ContainsFunc(flags, func(file *kong.Flag) bool {
			return file.Name == secret.Name+"-file" && !file.Target.IsZero()
		})
		if hasFile && slices.Contains(published, secret.Target.String()) {
			secret.Target.SetZero()
		}
	}
}
