package cli

import (
	"fmt"

	"github.com/slugring/slugring/node/internal/server/version"
)

type versionCommand struct {
	JSON bool `help:"Print JSON, for scripts."`
}

func (v *versionCommand) Run(c *console) error {
	build := version.Current()
	if v.JSON {
		return c.printJSON(build)
	}
	_, err := fmt.Fprintln(c.stdout, "slugring", build.Version, build.Go, build.Platform)
	return err
}
