package cli

type operateCommands struct{}
