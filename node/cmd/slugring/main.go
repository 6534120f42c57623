// Command slugring is a URL shortener that runs as a cluster of identical nodes, and its client.
package main

import (
	"context"
	"os"

	"github.com/slugring/slugring/node/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
