package cli

type clicksCommands struct {
	Stats statsCommand `cmd:"" group:"Links" help:"Show a link's clicks."`
	Top   topCommand   `cmd:"" group:"Links" help:"Show the most clicked links of the last day or hour."`
}
