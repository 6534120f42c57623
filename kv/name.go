package kv

import (
	"cmp"
	"net"
	"os"
	"regexp"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// passingName matches the default names that a replacement will not have: those
// from a container's id, from the pod of a Kubernetes Deployment, or from the node's own id.
var passingName = regexp.MustCompile(`^([0-9a-f]{12}|[0-9a-f]{64}|.+-[bcdfghjklmnpqrstvwxz2456789]{8,10}-[bcdfghjklmnpqrstvwxz2456789]{5}):\d+$|:[0-9a-f]{8}$`)

// member returns the node as the roster has it, or as it will ask to be admitted.
func (c Config) member(view *disk.View) ring.Member {
	member, listed := ring.Find(view.Roster.Everyone(), view.Self.ID)
	if listed {
		c.reportIgnoredFlags(view, member)
	} else {
		member = ring.Member{ID: view.Self.ID, Name: cmp.Or(c.Name, c.defaultName(view.Self.ID)), Zone: c.Zone}
	}
	if c.Name == "" && passingName.MatchString(member.Name) {
		c.Logger.Warn("this node's name will not last: a replacement with an empty data directory would get another, and join beside "+
			"the dead member instead of taking its place. Set --name (SLUGRING_NAME); a member keeps the name shown here", "name", member.Name)
	}
	return member
}

func (c Config) reportIgnoredFlags(view *disk.View, member ring.Member) {
	if c.Replicas != view.Copies() {
		c.Logger.Info("--replicas is ignored after founding; `slugring cluster change --replicas` changes the number", "replicas", view.Copies())
	}
	if cmp.Or(c.Name, member.Name) != member.Name || cmp.Or(c.Zone, member.Zone) != member.Zone {
		c.Logger.Warn("a member keeps the name and zone that the roster has. `slugring cluster change --zone` changes the zone; "+
			"for another name, add a new node and remove this one", "name", member.Name, "zone", member.Zone)
	}
}

func (c Config) defaultName(id ring.ID) string {
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort(c.GossipListen)
	if port == "0" {
		port = id.String()[:8] // a port that changes at every start would make a poor name
	}
	return cmp.Or(host, "node") + ":" + port
}
