package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

type domainCommands struct {
	Add    domainAddCommand    `cmd:"" aliases:"create" help:"Register a domain."`
	List   domainListCommand   `cmd:"" help:"List the domains."`
	Show   domainShowCommand   `cmd:"" help:"Show a domain."`
	Edit   domainEditCommand   `cmd:"" help:"Change a domain."`
	Remove domainRemoveCommand `cmd:"" aliases:"delete" help:"Delete a domain that has no links."`
	File   struct {
		Put    domainPutFileCommand    `cmd:"" help:"Have a domain serve a small file, such as robots.txt."`
		Get    domainGetFileCommand    `cmd:"" help:"Print a domain's file."`
		Remove domainRemoveFileCommand `cmd:"" aliases:"delete" help:"Delete a domain's file."`
	} `cmd:"" help:"Add, print and delete a domain's files."`
}

func (*domainCommands) Help() string {
	return `A registered domain serves its own links, and neither the web app nor the API. The name default means the default domain. All but list need the admin token. Examples:

    slugring domain add brand.example --root-url https://www.example.com
    slugring domain add www.brand.example --alias-of brand.example
    slugring domain edit default --not-found-url https://www.example.com/404
    slugring domain file put brand.example robots.txt ./robots.txt`
}

// HostArgument is what the commands for one domain embed.
type HostArgument struct {
	Host string `arg:"" help:"The domain's host."`
	Connection
}

// DomainFlags are a domain's options.
type DomainFlags struct {
	RootURL     *string   `env:"-" placeholder:"URL" help:"Where the bare domain leads."`
	NotFoundURL *string   `env:"-" placeholder:"URL" help:"Where an unknown slug leads."`
	ExpiredURL  *string   `env:"-" placeholder:"URL" help:"Where an expired link leads."`
	Inherit     *bool     `env:"-" negatable:"" help:"Look up a slug that the domain lacks in the default domain too."`
	Team        *[]string `env:"-" aliases:"teams" placeholder:"NAME,..." help:"Take only these teams' links; \"\" for everyone's."`
}

func (f DomainFlags) edit() client.DomainEdit {
	return client.DomainEdit{
		RootURL: ifGiven(f.RootURL), NotFoundURL: ifGiven(f.NotFoundURL), ExpiredURL: ifGiven(f.ExpiredURL), Inherit: ifGiven(f.Inherit), Teams: ifGiven(f.Team),
	}
}

type domainAddCommand struct {
	AliasOf string `env:"-" placeholder:"HOST" help:"Make it another name of this domain."`
	DomainFlags
	HostArgument
}

func (cmd *domainAddCommand) Run(c *console) error {
	given := cmd.edit()
	domain, err := cmd.client().AddDomain(c.ctx, client.NewDomain{
		Host: cmd.Host, AliasOf: cmd.AliasOf, Inherit: given.Inherit.Value, Teams: given.Teams.Value,
		RootURL: given.RootURL.Value, NotFoundURL: given.NotFoundURL.Value, ExpiredURL: given.ExpiredURL.Value,
	})
	if err != nil {
		return err
	}
	for _, note := range domain.Notes {
		fmt.Fprintln(c.stderr, "note:", note)
	}
	return c.printDomain(domain, cmd.JSON)
}

type domainShowCommand struct{ HostArgument }

func (cmd *domainShowCommand) Run(c *console) error {
	domain, err := cmd.client().Domain(c.ctx, cmd.Host)
	if err != nil {
		return err
	}
	return c.printDomain(domain, cmd.JSON)
}

type domainEditCommand struct {
	DomainFlags
	HostArgument
}

func (cmd *domainEditCommand) Run(c *console) error {
	if cmd.DomainFlags == (DomainFlags{}) {
		return errors.New("nothing to change. Pass --root-url, --not-found-url, --expired-url, --inherit or --team")
	}
	domain, err := cmd.client().EditDomain(c.ctx, cmd.Host, cmd.edit())
	if err != nil {
		return err
	}
	return c.printDomain(domain, cmd.JSON)
}

func (c *console) printDomain(d client.Domain, asJSON bool) error {
	if asJSON {
		return c.printJSON(d)
	}
	rows := [][]string{{"Host", d.DisplayHost}, {"Alias of", d.AliasOf}}
	if d.AliasOf == "" {
		rows = append(rows[:1], [][]string{
			{"Aliases", cmp.Or(strings.Join(d.Aliases, ", "), "-")},
			{"Root URL", cmp.Or(d.RootURL, "-")},
			{"Not-found URL", cmp.Or(d.NotFoundURL, "-")},
			{"Expired URL", cmp.Or(d.ExpiredURL, "-")},
			{"Inherit", strconv.FormatBool(d.Inherit)},
			{"Teams", cmp.Or(strings.Join(d.Teams, ", "), "all")},
		}...)
	}
	for _, file := range d.Files {
		rows = append(rows, []string{"File", fmt.Sprintf("%s (%s, %s)", file.Path, counted(file.Size, "byte"), file.ContentType)})
	}
	if d.Certificate != nil {
		rows = append(rows, []string{"Certificate", describeCertificate(d.Certificate)})
	}
	return c.printTable(rows)
}

func describeCertificate(state *client.Certificate) string {
	if state == nil {
		return "-"
	}
	text := "none yet"
	if !state.ExpiresAt.IsZero() {
		text = "until " + state.ExpiresAt.Format(time.DateOnly)
	}
	if state.Error != "" {
		text += "; the last attempt failed: " + state.Error
	}
	return text
}

type domainListCommand struct{ Connection }

func (cmd *domainListCommand) Run(c *console) error {
	list, err := cmd.client().Domains(c.ctx)
	switch {
	case err != nil:
		return err
	case cmd.JSON:
		return c.printJSON(list)
	case len(list.Domains) == 0:
		fmt.Fprintln(c.stderr, "No domains.")
		return nil
	}
	rows := [][]string{{"HOST", "ALIAS OF", "TEAMS", "CERTIFICATE"}}
	for _, d := range list.Domains {
		rows = append(rows, []string{d.DisplayHost, cmp.Or(d.AliasOf, "-"), cell(strings.Join(d.Teams, ",")), describeCertificate(d.Certificate)})
	}
	return c.printTable(rows)
}

type domainRemoveCommand struct{ HostArgument }

func (cmd *domainRemoveCommand) Run(c *console) error {
	if err := cmd.client().DeleteDomain(c.ctx, cmd.Host); err != nil {
		return err
	}
	return c.printDone(cmd.JSON, map[string]string{"deleted": cmd.Host}, "Deleted "+cmd.Host+".")
}

// FileArgument is what the commands for one file of a domain embed.
type FileArgument struct {
	HostArgument
	Path string `arg:"" help:"Where it is served, such as robots.txt or .well-known/apple-app-site-association."`
}

type domainPutFileCommand struct {
	FileArgument
	Source string `arg:"" name:"file" help:"The file to read; - is standard input."`
}

func (cmd *domainPutFileCommand) Run(c *console) error {
	source := c.stdin
	if cmd.Source != "-" {
		opened, err := os.Open(cmd.Source)
		if err != nil {
			return err
		}
		defer opened.Close()
		source = opened
	}
	content, err := io.ReadAll(io.LimitReader(source, client.MaxDomainFileBytes+1))
	if err != nil {
		return err
	}
	if len(content) > client.MaxDomainFileBytes {
		return fmt.Errorf("%s is over %d KiB, the limit of a domain's file", cmd.Source, client.MaxDomainFileBytes>>10)
	}
	file, err := cmd.client().PutDomainFile(c.ctx, cmd.Host, cmd.Path, content)
	if err != nil {
		return err
	}
	if cmd.JSON {
		return c.printJSON(file)
	}
	_, err = fmt.Fprintf(c.stdout, "%s serves /%s as %s.\n", cmd.Host, file.Path, file.ContentType)
	return err
}

type domainGetFileCommand struct{ FileArgument }

func (cmd *domainGetFileCommand) Run(c *console) error {
	content, err := cmd.client().DomainFile(c.ctx, cmd.Host, cmd.Path)
	if err != nil {
		return err
	}
	if cmd.JSON {
		return c.printJSON(map[string][]byte{"base64": content})
	}
	_, err = c.stdout.Write(content)
	return err
}

type domainRemoveFileCommand struct{ FileArgument }

func (cmd *domainRemoveFileCommand) Run(c *console) error {
	if err := cmd.client().DeleteDomainFile(c.ctx, cmd.Host, cmd.Path); err != nil {
		return err
	}
	return c.printDone(cmd.JSON, map[string]string{"deleted": cmd.Path}, "Deleted "+cmd.Path+".")
}

type renameCommand struct {
	LinkArgument
	NewSlug string `arg:"" help:"The slug to show it under from now on."`
}

func (*renameCommand) Help() string {
	return "The old slug stays as an alias, and the clicks stay too. Example:\n\n    slugring rename sale summer-sale --token $TOKEN"
}

func (cmd *renameCommand) Run(c *console) error {
	link, err := cmd.client().Rename(c.ctx, cmd.slug, cmd.NewSlug)
	if err != nil {
		return err
	}
	return c.printLink(link, cmd.JSON)
}
