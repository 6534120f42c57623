package cli

import (
	"fmt"

	"github.com/slugring/slugring/node/client"
)

type tryCommand struct {
	LinkArgument
	System    string `env:"-" help:"ios, android, windows, macos, linux or chromeos."`
	Device    string `env:"-" help:"mobile, tablet or desktop."`
	Browser   string `env:"-" help:"Such as chrome, safari or firefox."`
	UserAgent string `env:"-" help:"A whole User-Agent, in place of those three."`
	Language  string `env:"-" help:"Such as de, or a whole Accept-Language."`
	Country   string `env:"-" help:"Such as DE (default: that of --address)."`
	Address   string `env:"-" help:"The visitor's IP address."`
	Query     string `env:"-" help:"The visit's query, such as src=qr."`
	Time      string `env:"-" placeholder:"TIME" help:"When the visit happens (default: now)."`
}

func (*tryCommand) Help() string {
	return "It counts no click and spends no visit. Example:\n\n    slugring try get --system ios --language de --token $TOKEN"
}

func (t *tryCommand) Run(c *console) error {
	result, err := t.client().Try(c.ctx, t.slug, client.Trial{
		UserAgent: t.UserAgent, System: t.System, Device: t.Device, Browser: t.Browser, Language: t.Language,
		Country: t.Country, Address: t.Address, Query: t.Query, Time: client.TimeText(t.Time),
	})
	if err != nil {
		return err
	}
	if t.JSON {
		return c.printJSON(result)
	}
	rows := [][]string{{"Outcome", result.Outcome}}
	if result.NeedsPassword {
		rows = append(rows, []string{"Password", "asked first"})
	}
	if result.Destination != "" {
		rows = append(rows, []string{"Destination", result.Destination})
	}
	if result.Rule != nil {
		rows = append(rows, []string{"Chosen by", fmt.Sprint("rule ", *result.Rule+1)})
	} else if result.Variant != nil {
		rows = append(rows, []string{"Chosen by", fmt.Sprint("variant ", *result.Variant+1)})
	}
	return c.printTable(rows)
}
