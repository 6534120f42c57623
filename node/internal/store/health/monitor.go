package health

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

const (
	// settingsQuestion is not JSON, so a first-release node answers it with nothing.
	settingsQuestion = "settings\n"
	compareEvery     = 30 * time.Second
	remindEvery      = time.Hour
)

// Monitor judges the cluster as one node sees it.
type Monitor struct {
	Store *kv.Store
	// Settings returns this node's. It must not block.
	Settings func() client.NodeSettings
	// Backups asks the members how the scheduled backups go. It may be nil.
	Backups func(context.Context) *client.Backups
}

// Inspect returns the cluster's state and health. It needs no majority, and takes about a second at most.
func (m *Monitor) Inspect(ctx context.Context) client.Cluster {
	var (
		asking   sync.WaitGroup
		settings map[string]*client.NodeSettings
		backups  *client.Backups
	)
	asking.Go(func() { settings = m.askSettings(ctx) })
	if m.Backups != nil {
		asking.Go(func() { backups = m.Backups(ctx) })
	}
	cluster := describe(m.Store.Status(ctx))
	asking.Wait()
	cluster.Backups = backups
	for i, node := range cluster.Nodes {
		if node.Alive { // a member that is being replaced has the name of its successor
			cluster.Nodes[i].Settings = settings[node.Name]
		}
	}
	cluster.Health = new(Judge(cluster))
	return cluster
}

// Answer is for kv.Config.Answer. It returns nil for a question that is not the monitor's.
func (m *Monitor) Answer(question []byte) []byte {
	if string(question) != settingsQuestion {
		return nil
	}
	answer, _ := json.Marshal(m.Settings()) // no field can fail
	return answer
}

// askSettings returns the settings of the members that tell them, by name.
func (m *Monitor) askSettings(ctx context.Context) map[string]*client.NodeSettings {
	answers, _ := m.Store.Ask(ctx, []byte(settingsQuestion))
	told := map[string]*client.NodeSettings{}
	for name, answer := range answers {
		if settings := new(client.NodeSettings); json.Unmarshal(answer, settings) == nil {
			told[name] = settings
		}
	}
	return told
}

// Run logs this node's risky settings, and those in which the members differ, when
// it finds them and every hour while they last. It returns when ctx ends.
func (m *Monitor) Run(ctx context.Context, log *slog.Logger) {
	loggedAt := map[string]time.Time{} // by text
	// Soon at first, since a node that has just started is still finding its peers.
	for pause := time.Second; ; pause = min(2*pause, compareEvery) {
		lasting := map[string]time.Time{}
		for _, finding := range m.ownFindings(ctx) {
			if lasting[finding.Text] = loggedAt[finding.Text]; time.Since(loggedAt[finding.Text]) > remindEvery {
				log.Warn(finding.Text+" "+finding.Advice, "code", finding.Code)
				lasting[finding.Text] = time.Now()
			}
		}
		loggedAt = lasting
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) ownFindings(ctx context.Context) []client.Finding {
	var members []client.Node
	for name, settings := range m.askSettings(ctx) {
		members = append(members, client.Node{Name: name, Settings: settings})
	}
	slices.SortFunc(members, func(a, b client.Node) int { return strings.Compare(a.Name, b.Name) })
	return append(exposures([]client.Node{{Name: "this node", Settings: new(m.Settings())}}), differences(members)...)
}

// IsPublic reports whether other machines can reach a node: it listens on more than
// loopback, or its flags show that a proxy stands before it.
func IsPublic(listener net.Addr, baseURL string, trustsProxies bool) bool {
	if bound, err := netip.ParseAddrPort(listener.String()); err != nil || !bound.Addr().IsLoopback() || trustsProxies {
		return true
	}
	base, err := url.Parse(baseURL)
	if err != nil || baseURL == "" {
		return false
	}
	host := strings.ToLower(base.Hostname())
	return !strings.HasSuffix("."+host, ".localhost") && !net.ParseIP(host).IsLoopback()
}
