package server

import (
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store/health"
)

// answer replies to another node's kv.Store.Ask. Each service returns nil for a question that is not its own.
func (n *Node) answer(question []byte) []byte {
	for _, service := range []func([]byte) []byte{n.admin.Answer, n.keys.Register.Answer, n.blocked.Register.Answer, n.monitor.Answer, n.counter.Answer, n.backups.Answer} {
		if answer := service(question); answer != nil {
			return answer
		}
	}
	return nil
}

// newMonitor returns a monitor that reports this node's settings to the others.
func (n *Node) newMonitor(flags parsedFlags) *health.Monitor {
	fixed := client.NodeSettings{
		BaseURL: flags.baseURL, SlugLength: n.config.SlugLength, BackupSchedule: flags.backups.String(),
		AnonymousPublic:        n.config.Anonymous && health.IsPublic(n.listener.Addr(), flags.baseURL, len(flags.proxies) > 0),
		PublishedClusterSecret: slices.Contains(flags.secrets, auth.PublishedClusterSecret),
	}
	return &health.Monitor{Store: n.store, Settings: func() client.NodeSettings {
		settings := fixed
		settings.PublishedAdminToken, settings.ReplacedAdminToken = n.admin.IsPublished(), n.admin.IsReplaced()
		return settings
	}}
}
