package kv

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// A script drives nodes that do nothing by themselves, so that it can reach
// states that random faults rarely do. Nodes have names of one letter.
type script struct {
	*world
	ctx     context.Context
	charter disk.Charter
	roster  ring.Roster // the newest
}

// scripted founds a cluster, and starts spare nodes that know of it but are not members.
func scripted(t *testing.T, founders, spares string, run func(*script)) {
	inWorld(t, 1, func(w *world) {
		w.manual = true
		s := &script{world: w, ctx: context.Background(), charter: disk.Charter{Cluster: 1, Partitions: 64, Replicas: 3}}
		for _, name := range founders + spares {
			w.add(string(name))
		}
		roster, err := ring.Found(s.members(founders))
		s.must(err)
		s.adopt(roster, founders+spares)
		run(s)
	})
}

func (s *script) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *script) machine(name string) *machine {
	return s.machines[slices.IndexFunc(s.machines, func(m *machine) bool { return m.name == name })]
}

func (s *script) node(name string) *life { return s.lifeOf(s.machine(name)) }

func (s *script) members(names string) (members []ring.Member) {
	for _, name := range strings.Split(names, "") {
		members = append(members, ring.Member{ID: s.node(name).disk.ID(), Name: name})
	}
	return members
}

// adopt gives a roster to some of the nodes.
func (s *script) adopt(roster ring.Roster, names string) {
	s.roster = roster
	for _, name := range strings.Split(names, "") {
		s.must(s.node(name).disk.Adopt(s.charter, roster))
	}
}

func (s *script) joint(add, remove string) ring.Roster {
	joint, err := s.roster.Change(s.members(add), ring.IDs(s.members(remove)))
	s.must(err)
	return joint
}

func (s *script) transfer(names string) {
	for _, name := range strings.Split(names, "") {
		ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
		s.must(s.node(name).repairer.Transfer(ctx, s.node(name).disk.View()))
		cancel()
	}
}

// route decides the fate of each request from now on.
func (s *script) route(decide func(from, to string, request *wire.Request) fate) {
	s.locked(func() {
		s.intercept = func(from, to *machine, request *wire.Request) fate { return decide(from.name, to.name, request) }
	})
}

// only lets the named nodes talk among themselves, and loses all else.
func (s *script) only(names string) {
	s.route(func(from, to string, _ *wire.Request) fate {
		if strings.Contains(names, from) && strings.Contains(names, to) {
			return delivered
		}
		return lost
	})
}

func (s *script) powerCut(name string) {
	s.powerOff(s.machine(name))
	s.powerOn(s.machine(name))
}

// deliver lets the messages in flight land.
func (s *script) deliver() { time.Sleep(50 * time.Millisecond) }

// keyOn returns a key whose replicas under a roster are the named nodes, old and new.
func (s *script) keyOn(roster ring.Roster, old, next string) string {
	table := ring.NewTable(roster, s.charter.Partitions, s.charter.Replicas)
	same := func(ids []ring.ID, names string) bool {
		return slices.Equal(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(ring.IDs(s.members(names)))))
	}
	for i := range 1000 {
		key := fmt.Sprint("key", i)
		if replicas := table.Partitions[table.Partition(key)]; same(replicas.Old, old) && same(replicas.New, next) {
			return key
		}
	}
	s.t.Fatalf("no key moves from %s to %s", old, next)
	return ""
}

func (s *script) stored(name, key string) register.State {
	state, err := s.node(name).disk.Register(s.node(name).disk.View(), key)
	s.must(err)
	return state
}

// call hands one request to a node, as made under a roster.
func (s *script) call(name string, roster uint64, request *wire.Request) *wire.Reply {
	request.Cluster, request.Roster = uint64(s.charter.Cluster), roster
	replies := make(chan *wire.Reply, 1)
	s.node(name).serve(request, func(reply *wire.Reply) { replies <- reply })
	return <-replies
}

// prepareCall is a prepare of "key".
func prepareCall(round uint64) *wire.Request {
	state := register.State{Promised: register.Ballot{Round: round, Proposer: 1}}
	return &wire.Request{Call: &wire.Request_Prepare{Prepare: &wire.Register{Key: []byte("key"), State: state.Encode()}}}
}

func acceptCall(key string, round uint64, data string) *wire.Request {
	state, _ := register.State{}.Accept(register.Ballot{Round: round, Proposer: 1}, register.Value{}.Next(round, []byte(data)))
	return &wire.Request{Call: &wire.Request_Accept{Accept: &wire.Register{Key: []byte(key), State: state.Encode()}}}
}

func (s *script) create(name, key, data string) {
	s.t.Helper()
	_, err := s.node(name).Create(s.ctx, key, []byte(data))
	s.must(err)
	s.deliver()
}

// append edits "key".
func (s *script) append(name, token string) error {
	_, err := s.node(name).Update(s.ctx, "key", func(current Value) ([]byte, error) { return slices.Concat(current.Data, []byte(token)), nil })
	return err
}

func (s *script) wantRead(name, key, want string) {
	s.t.Helper()
	mustRead(s.t, s.node(name).Store, key, want)
}
