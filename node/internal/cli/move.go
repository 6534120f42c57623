package cli

type moveCommands struct{}
