package cli

type operateCommands struct {
	Health  healthCommand  `cmd:"" group:"Run" help:"Exit with 0 if the node on this machine is ready."`
	Version versionCommand `cmd:"" group:"Run" help:"Print this build's version."`
}
