package server

import (
	"errors"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/clicks"
	"github.com/slugring/slugring/node/internal/resolve"
	"github.com/slugring/slugring/node/internal/statsapi"
	"github.com/slugring/slugring/node/internal/viral"
	"github.com/slugring/slugring/node/internal/visitor"
	"github.com/valyala/fasthttp"
)

// ClicksConfig is the flags of click statistics.
type ClicksConfig struct {
	CountryDB     string `group:"Statistics" name:"country-db" placeholder:"FILE" help:"A MaxMind DB file, such as GeoLite2-Country.mmdb, to count clicks by country."`
	CountryHeader string `group:"Statistics" placeholder:"NAME" help:"Header in which a trusted proxy names the visitor's country, such as CF-IPCountry."`

	ViralWebhook    string        `group:"Statistics" placeholder:"URL" help:"Gets one signed POST when a link passes --viral-rate."`
	ViralSecret     string        `group:"Statistics" placeholder:"SECRET" help:"Signs those alerts."`
	ViralSecretFile string        `group:"Statistics" placeholder:"FILE" help:"Read that secret from a file."`
	ViralRate       uint64        `group:"Statistics" default:"1000" help:"Visits to one link in a minute, across the cluster, that raise an alert."`
	ViralQuiet      time.Duration `group:"Statistics" default:"1h" help:"How long after its alert a link raises no other."`
}

// clicksParts is what other wiring may use of click statistics.
type clicksParts struct {
	counter *clicks.Counter
}

func (n *Node) wireClicks() error {
	config := n.config.Clicks
	visitors, err := visitor.NewDescriber(visitor.Config{
		Proxies: n.guard.Proxies, CountryHeader: config.CountryHeader, CountryDatabase: config.CountryDB,
	})
	if err != nil {
		return err
	}
	counter, err := clicks.Open(n.store, n.log)
	if err != nil {
		return err
	}
	n.clicks.counter, n.answer = counter, counter.Answer
	n.redirects.Record = func(request *fasthttp.RequestCtx, target *resolve.Target) {
		var buffer [visitor.MaxTraitsBytes]byte
		traits, bot := visitors.Describe(buffer[:0], request)
		counter.Record(clicks.Visit{Link: target.ID, Slug: target.Slug, At: request.Time(), Bot: bot, Traits: traits})
	}
	n.background(counter.Run)
	statsapi.Add(n.routes, n.store, counter, n.links)
	return n.wireViralAlerts(config)
}

func (n *Node) wireViralAlerts(config ClicksConfig) error {
	if config.ViralWebhook == "" {
		return nil
	}
	if config.ViralRate == 0 {
		return errors.New("--viral-rate must be 1 or more; leave out --viral-webhook for no alerts")
	}
	if config.ViralQuiet < time.Minute {
		return errors.New("--viral-quiet must be 1m or more, or the same minute's visits would raise several alerts")
	}
	secret, err := readSecrets("--viral-secret", config.ViralSecret, config.ViralSecretFile)
	if err != nil {
		return err
	}
	webhook, err := viral.NewWebhook(strings.TrimSpace(config.ViralWebhook), strings.Join(secret, "\n"))
	if err != nil {
		return err
	}
	watcher := &viral.Watcher{
		Rate: config.ViralRate, Quiet: config.ViralQuiet, BaseURL: n.guard.BaseURL, Webhook: webhook,
		Store: n.store, Counter: n.clicks.counter, Links: n.links, Logger: n.log,
	}
	n.background(watcher.Run)
	return nil
}
