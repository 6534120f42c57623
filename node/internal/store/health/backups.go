package health

import (
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

func backupFindings(backups *client.Backups) []client.Finding {
	switch {
	case backups == nil:
	case backups.Failing && backups.LastFailure != nil:
		failure := backups.LastFailure
		return []client.Finding{{
			Code: "backup_failing", Severity: client.Warning, Nodes: []string{failure.Node}, Reason: failure.Error,
			Text:   fmt.Sprintf("The last scheduled backup failed on %s: %s.", failure.Node, strings.TrimSuffix(failure.Error, ".")),
			Advice: "Mend the cause. The nodes try again by themselves, and keep the older backups.",
		}}
	case backups.Overdue && backups.Last != nil:
		return []client.Finding{{
			Code: "backup_overdue", Severity: client.Warning,
			Text:   fmt.Sprintf("There has been no scheduled backup since %s.", backups.Last.BeganAt.Format(time.RFC3339)),
			Advice: "If one is running, wait for it. Otherwise see the logs of the nodes that have --backup-to.",
		}}
	}
	return nil
}
