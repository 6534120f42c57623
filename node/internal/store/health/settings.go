package health

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/slugring/slugring/node/client"
)

// settingFindings judges the nodes that reported their settings.
func settingFindings(nodes []client.Node) []client.Finding {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node client.Node) bool { return node.Settings == nil })
	return append(exposures(nodes), differences(nodes)...)
}

func differences(nodes []client.Node) []client.Finding {
	return slices.Concat(
		differing(nodes, "--base-url", "A link's short URL depends on the node that answers.",
			func(s *client.NodeSettings) string { return s.BaseURL }),
		differing(nodes, "--slug-length", "A generated slug's length depends on the node that makes it.",
			func(s *client.NodeSettings) string { return strconv.Itoa(s.SlugLength) }),
		differing(slices.DeleteFunc(slices.Clone(nodes), func(node client.Node) bool { return node.Settings.BackupSchedule == "" }),
			"--backup-to, --backup-every or --backup-keep", "Each backup follows the flags of the node that takes it.",
			func(s *client.NodeSettings) string { return s.BackupSchedule }),
	)
}

// exposures reports the settings that may let the wrong caller in.
func exposures(nodes []client.Node) (found []client.Finding) {
	report := func(applies func(*client.NodeSettings) bool, f client.Finding) {
		if f.Nodes = names(nodes, func(node client.Node) bool { return applies(node.Settings) }); f.Nodes != nil {
			f.Text = fmt.Sprintf(f.Text, list(f.Nodes))
			found = append(found, f)
		}
	}
	report(func(s *client.NodeSettings) bool { return s.PublishedAdminToken }, client.Finding{
		Code: "published_admin_token", Severity: client.Warning,
		Text:   "The admin token on %s is the one published in cluster-compose.yml, so anyone who can connect is the admin.",
		Advice: "For anything but local use, set SLUGRING_ADMIN_TOKEN to the output of `openssl rand -hex 32`, and restart the nodes.",
	})
	report(func(s *client.NodeSettings) bool { return s.PublishedClusterSecret }, client.Finding{
		Code: "published_cluster_secret", Severity: client.Warning,
		Text:   "The cluster secret published in cluster-compose.yml is accepted by %s, so anyone who can reach the cluster ports can read and change every link.",
		Advice: "For anything but local use, set SLUGRING_CLUSTER_SECRET to the output of `openssl rand -hex 32`, and restart the nodes together.",
	})
	report(func(s *client.NodeSettings) bool { return s.ReplacedAdminToken }, client.Finding{
		Code: "replaced_admin_token", Severity: client.Warning,
		Text:   "An admin token that the cluster has replaced is still accepted by %s.",
		Advice: "Restart with the newer --admin-token, or with none.",
	})
	report(func(s *client.NodeSettings) bool { return s.AnonymousPublic }, client.Finding{
		Code: "anonymous_creates", Severity: client.Notice,
		Text:   "Anyone who can reach %s can create links without a token.",
		Advice: "Unless this is meant to be a public shortener, restart with --no-anonymous (SLUGRING_ANONYMOUS=false).",
	})
	return found
}

// differing reports a flag that should have one value on every node, and has not.
func differing(nodes []client.Node, flag, effect string, valueOf func(*client.NodeSettings) string) []client.Finding {
	f := client.Finding{Code: "setting_differs", Severity: client.Warning, Setting: flag, Advice: "Restart the odd ones with the same " + flag + " as the rest."}
	var described []string
	for _, node := range nodes {
		value := valueOf(node.Settings)
		f.Nodes, f.Values = append(f.Nodes, node.Name), append(f.Values, value)
		described = append(described, node.Name+" has "+cmp.Or(value, "none"))
	}
	if !slices.ContainsFunc(f.Values, func(value string) bool { return value != f.Values[0] }) {
		return nil
	}
	f.Text = fmt.Sprintf("The nodes differ in %s: %s. %s", flag, list(described), effect)
	return []client.Finding{f}
}
