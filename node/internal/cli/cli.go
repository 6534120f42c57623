// Package cli is the command line. A command is a struct of flags with a method
// Run(*console) error, in a file of its own.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"
	"github.com/slugring/slugring/node/internal/cli/completion"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/server/heap"
)

const description = `A URL shortener that runs as a cluster of identical nodes.

Examples:

    slugring serve
    slugring dev --nodes 3
    slugring shorten https://example.com/pricing --slug pricing

Most flags are also environment variables: --data-dir is SLUGRING_DATA_DIR. A command's --help names those that it reads.`

type commands struct {
	Serve   serveCommand   `cmd:"" group:"Run" help:"Run a node."`
	Dev     devCommand     `cmd:"" group:"Run" help:"Run a cluster on this machine, to try it."`
	Health  healthCommand  `cmd:"" group:"Run" help:"Exit with 0 if the node on this machine is ready."`
	Version versionCommand `cmd:"" group:"Run" help:"Print this build's version."`

	Completion completionCommand `cmd:"" group:"Run" help:"Print a shell's completion script."`

	Shorten  shortenCommand  `cmd:"" group:"Links" help:"Create a link."`
	List     listCommand     `cmd:"" group:"Links" help:"List and search your links, newest first."`
	Show     showCommand     `cmd:"" group:"Links" help:"Show a link."`
	Edit     editCommand     `cmd:"" group:"Links" help:"Change a link."`
	Try      tryCommand      `cmd:"" group:"Links" help:"Say where a given visitor would be sent."`
	Rename   renameCommand   `cmd:"" group:"Links" help:"Give a link a new slug, and keep the old one working."`
	Delete   deleteCommand   `cmd:"" group:"Links" help:"Delete a link."`
	History  historyCommand  `cmd:"" group:"Links" help:"Show who changed a link, and when."`
	Revert   revertCommand   `cmd:"" group:"Links" help:"Take a link back to an earlier revision."`
	Undelete undeleteCommand `cmd:"" group:"Links" help:"Bring a link back from the trash."`
	Claim    claimCommand    `cmd:"" group:"Links" help:"Make an anonymous link your own."`
	Bulk     bulkCommand     `cmd:"" group:"Links" help:"Retag, move, expire, delete or undelete many links."`
	Tags     tagCommands     `cmd:"" group:"Links" help:"List your tags, or rename one."`
	Stats    statsCommand    `cmd:"" group:"Links" help:"Show the clicks of a link, or of many together."`
	Visits   visitsCommand   `cmd:"" group:"Links" help:"List a link's visits."`
	Top      topCommand      `cmd:"" group:"Links" help:"Show the most clicked links of the last day or hour."`

	Cluster clusterCommands `cmd:"" group:"Admin" help:"Show the cluster's state, change its zones or replicas, or remove nodes."`
	Key     keyCommands     `cmd:"" group:"Admin" help:"Create, list, rotate and revoke API keys."`
	Block   blockCommands   `cmd:"" group:"Admin" help:"Keep links from leading to some hosts."`

	Webhook      webhookCommands     `cmd:"" group:"Admin" aliases:"webhooks" help:"Send events to other systems."`
	UnknownSlugs unknownSlugsCommand `cmd:"" group:"Admin" help:"Show the slugs that people asked for and no link has."`

	User   userCommands  `cmd:"" group:"People" help:"Invite, list, disable and reset users."`
	Team   teamCommands  `cmd:"" group:"People" help:"Make teams, and give people roles in them."`
	Whoami whoamiCommand `cmd:"" group:"People" help:"Show whose token this is, and its teams."`

	Audit    auditCommand    `cmd:"" group:"Admin" help:"Show admins' and managers' actions, and sign-ins."`
	Domain   domainCommands  `cmd:"" group:"Admin" help:"Register domains, and say what they serve."`
	Settings settingsCommand `cmd:"" group:"Admin" help:"Show or change the settings that all nodes share."`

	Import  importCommand  `cmd:"" group:"Data" help:"Bring in links from a file or another shortener."`
	Export  exportCommand  `cmd:"" group:"Data" help:"Write every link to standard output."`
	Backup  backupCommand  `cmd:"" group:"Data" help:"Save the whole cluster to one file, while it serves."`
	Restore restoreCommand `cmd:"" group:"Data" help:"Load a backup, or surviving data directories, into a new cluster."`
}

// console is what a command runs in. Results go to stdout, and all else to stderr.
type console struct {
	// ctx ends at the first SIGINT or SIGTERM.
	ctx            context.Context
	stdin          io.Reader
	stdout, stderr io.Writer
}

// exit is how kong, which would end the process after --help, ends Run instead.
type exit int

// Run runs a command line, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case exit:
			status = int(cause)
		default:
			panic(cause)
		}
	}()
	parser := kong.Must(&commands{},
		kong.Name("slugring"), kong.Description(description),
		kong.DefaultEnvars("SLUGRING"), kong.WithBeforeApply(overrideEnvironment),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.Vars{"cacheSize": fmt.Sprintf("%dMiB", heap.CgroupLimit().CacheSize()>>20)},
		kong.Writers(stdout, stderr), kong.Exit(func(status int) { panic(exit(status)) }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	)
	if len(args) > 1 && args[0] == completion.Request {
		fmt.Fprint(stdout, completion.Answer(ctx, parser.Model.Node, args[1:]))
		return 0
	}
	command, err := parser.Parse(respell(args))
	if err != nil {
		fmt.Fprintf(stderr, "slugring: %v\nRun `%s --help` for usage.\n", err, commandPath(err))
		return 2
	}
	if named, ok := command.Selected().Target.Addr().Interface().(interface{ findLink(context.Context) }); ok {
		named.findLink(ctx)
	}
	if err := command.Run(&console{ctx, stdin, stdout, stderr}); err != nil {
		fmt.Fprintf(stderr, "slugring: %v\n", err)
		if step := nextStep(err); step != "" {
			fmt.Fprintln(stderr, step)
		}
		return 1
	}
	return 0
}

// respell turns the usual ways to ask for help or the version into those that the parser knows.
func respell(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case args[0] == "--version":
		return slices.Concat([]string{"version"}, args[1:])
	}
	return args
}

// decodeDuration takes Go's spellings, such as 500ms, and those of the API, such as 30d.
func decodeDuration(line *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := line.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		length, err = duration.Parse(text)
	}
	target.SetInt(int64(length))
	return err
}

// commandPath returns as much of the command as was understood.
func commandPath(err error) string {
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && failure.Context != nil && failure.Context.Selected() != nil {
		var names []string // kong's FullPath has the aliases too
		for command := failure.Context.Selected(); command != nil; command = command.Parent {
			names = slices.Insert(names, 0, command.Name)
		}
		return strings.Join(names, " ")
	}
	return "slugring"
}

// printTable prints rows in aligned columns.
func (c *console) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// printDone reports a change that has no result to show.
func (c *console) printDone(asJSON bool, document map[string]string, sentence string) error {
	if asJSON {
		return c.printJSON(document)
	}
	_, err := fmt.Fprintln(c.stdout, sentence)
	return err
}

// printJSON prints a document for scripts.
func (c *console) printJSON(document any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
