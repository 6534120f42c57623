package cli

type webCommands struct{}
