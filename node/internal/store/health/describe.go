package health

import (
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

// describe returns the store's status as the API shows it, without settings or a verdict.
func describe(status kv.Status) client.Cluster {
	cluster := client.Cluster{
		ID: status.Cluster, Roster: status.Roster, Stable: status.Stable, Replicas: status.Replicas,
		Partitions: status.Partitions, UnavailablePartitions: status.Unavailable, UnwritablePartitions: status.Unwritable,
		Waiting: status.Waiting, OtherCluster: status.OtherCluster, Nodes: make([]client.Node, len(status.Nodes)),
		Level: status.Level,
	}
	for _, holdout := range status.Holdouts {
		cluster.Holdouts = append(cluster.Holdouts, client.Holdout(holdout))
	}
	for i, node := range status.Nodes {
		cluster.Nodes[i] = client.Node{
			Name: node.Name, Zone: node.Zone, Address: node.Addr, State: node.State, Self: node.Self, Alive: node.Alive,
			Share: node.Share, Links: node.Count, FreeBytes: node.FreeBytes, DiskLow: node.DiskLow,
			RecordsReceived: node.Received, CatchingUp: node.CatchingUp,
			Version: node.Version, Level: node.Level, HoldLevel: node.HoldLevel,
		}
		if node.ToCopy > 0 {
			cluster.Nodes[i].Transfer = &client.Transfer{Copied: node.Copied, Total: node.ToCopy}
		}
	}
	return cluster
}
