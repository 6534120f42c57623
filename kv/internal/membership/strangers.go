package membership

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	supersededName = "kv/superseded"
	// youngFor is how long after its founding a cluster gives way to an older one. Past that it has users
	// of its own, and a slip in another cluster's --join must not be able to stop it.
	youngFor         = time.Hour
	logStrangerEvery = 30 * time.Second
)

// outranks reports whether a node's cluster is surely the one to keep, if the other was founded at that
// time. What is left of a lost cluster is not quorate, so it cannot stop the cluster that was restored in its place.
func outranks(node ring.Peer, founded int64, now time.Time) bool {
	return node.Quorate && node.Founded < founded && now.Sub(time.UnixMilli(founded)).Abs() < youngFor
}

// publishStanding tells other clusters what outranks needs to know.
func (s *Seeker) publishStanding() {
	view := s.disk.View()
	s.PublishStanding(view.Charter.Founded, s.quorate())
}

// quorate is false of a node that is alone: that one gives way when its --join names another cluster.
func (s *Seeker) quorate() bool {
	view := s.disk.View()
	voters := ring.IDs(view.Roster.Voters())
	return view.Admitted() && len(voters) > 1 && ring.Majority(voters, s.alive)
}

// outranked returns the addresses of the strangers that must give way to this cluster. Each learns so by being dialled.
func (s *Seeker) outranked() (addrs []string) {
	self := ring.Peer{Founded: s.disk.View().Charter.Founded, Quorate: s.quorate()}
	for _, stranger := range s.Strangers() {
		if outranks(self, stranger.Founded, time.Now()) {
			addrs = append(addrs, stranger.GossipAddr.String())
		}
	}
	return addrs
}

// judgeStrangers logs the other clusters that this node has met, and returns an error if it must give way to one.
func (s *Seeker) judgeStrangers() error {
	strangers, now := s.Strangers(), time.Now()
	for _, stranger := range strangers {
		if outranks(stranger, s.disk.View().Charter.Founded, now) {
			older := slices.DeleteFunc(strangers, func(other ring.Peer) bool { return other.Cluster != stranger.Cluster })
			if err := save(s.disk, supersededName, gossipAddrs(older)); err != nil {
				s.logger.Warn("cannot record that this cluster gave way", "error", err)
			}
			return s.superseded(stranger)
		}
	}
	warning := DescribeStrangers(s.Met())
	if warning != "" && (warning != s.warned || now.Sub(s.warnedAt) > logStrangerEvery) {
		s.logger.Error("met another cluster", "detail", warning)
		s.warned, s.warnedAt = warning, now
	}
	return nil
}

func (s *Seeker) superseded(by ring.Peer) error {
	return fmt.Errorf("this node stops, since its cluster (%s) was founded beside an older one with the same secret. It met %s at %s, and %w (%s) "+
		"that has a live majority. Start with an empty --data-dir and --join-only to join that one; keep this directory if links were made here. "+
		"If both clusters are meant, give this one its own --cluster-secret", s.disk.View().Charter.Cluster, by.Name, by.GossipAddr, ring.ErrOtherCluster, by.Cluster)
}

// CheckSuperseded returns an error if this node gave way to another cluster in an earlier run, and that cluster still
// serves. Without it, a supervisor's every restart would deny that cluster's links until the two met again.
func (s *Seeker) CheckSuperseded(ctx context.Context) error {
	addrs, err := load[[]string](s.disk, supersededName)
	if len(addrs) == 0 {
		return err
	}
	var joins sync.WaitGroup
	for _, addr := range addrs {
		joins.Go(func() { _ = s.Join(ctx, addr) }) // it is refused, and leaves the strangers behind
	}
	joins.Wait()
	for _, stranger := range s.Strangers() {
		if stranger.Quorate && stranger.Founded < s.disk.View().Charter.Founded {
			return s.superseded(stranger)
		}
	}
	return s.disk.SaveLocal(supersededName, nil)
}

// Met implements Discovery.
func (s *Seeker) Met() (met []*wire.Stranger) {
	for _, stranger := range s.Strangers() {
		met = append(met, &wire.Stranger{Cluster: uint64(stranger.Cluster), Addr: stranger.GossipAddr.String()})
	}
	return met
}

// DescribeStrangers tells an operator of the other clusters, or returns nothing if there are none.
func DescribeStrangers(strangers []*wire.Stranger) string {
	if len(strangers) == 0 {
		return ""
	}
	var clusters, addrs []string
	for _, stranger := range strangers {
		clusters, addrs = append(clusters, ring.ID(stranger.Cluster).String()), append(addrs, stranger.Addr)
	}
	list := func(items []string) string {
		slices.Sort(items)
		return strings.Join(slices.Compact(items), ", ")
	}
	return fmt.Sprintf("Another cluster (%s) has the same secret, at %s. If both serve one site, each denies the other's links: stop the wrong one, "+
		"and start its nodes empty with --join-only. Otherwise correct --join, and give each cluster its own --cluster-secret.", list(clusters), list(addrs))
}

func gossipAddrs(peers []ring.Peer) (addrs []string) {
	for _, peer := range peers {
		addrs = append(addrs, peer.GossipAddr.String())
	}
	return addrs
}
