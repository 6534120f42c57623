package cli

import (
	"io"

	"github.com/slugring/slugring/node/internal/cli/completion"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `With a token in SLUGRING_TOKEN or on the line, it also completes the cluster's slugs, tags, teams and so on.

Put one of these in your shell's start-up file:

    eval "$(slugring completion bash)"
    eval "$(slugring completion zsh)"     # after compinit
    slugring completion fish | source`
}

func (cmd *completionCommand) Run(c *console) error {
	_, err := io.WriteString(c.stdout, completion.Script(cmd.Shell))
	return err
}
