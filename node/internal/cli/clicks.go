package cli

type clicksCommands struct{}
