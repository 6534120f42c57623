package kv

import (
	"bytes"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"google.golang.org/protobuf/proto"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// FuzzPeerCall feeds a node whatever decodes as a call. It must answer, and keep what it holds readable.
func FuzzPeerCall(f *testing.F) {
	for _, request := range []*wire.Request{
		prepareCall(3), acceptCall("key", 3, "link"), {},
		{Call: &wire.Request_Commit{Commit: &wire.Register{Key: []byte("key"), State: register.State{Committed: register.Value{}.Next(1, []byte("x"))}.Encode()}}},
		{Call: &wire.Request_Read{Read: &wire.Register{Key: []byte("key")}}},
		{Call: &wire.Request_AddTallies{AddTallies: &wire.Records{Records: []*wire.Record{disk.TallyRecord(tally.Tally{Key: "key", Bucket: 2, Total: 3})}}}},
		{Call: &wire.Request_Pull{Pull: &wire.Pull{Partition: 1, Prefix: []byte("r"), After: []byte("rk"), Have: []uint64{1, 2}}}},
		{Call: &wire.Request_Compare{Compare: &wire.Compare{From: 1}}},
		{Call: &wire.Request_Scan{Scan: &wire.Scan{Prefix: []byte{0xff}, Filter: []byte("k"), Limit: 5}}},
		{Call: &wire.Request_Vote{Vote: &wire.Vote{Proposer: 1, Cluster: 2}}},
		{Call: &wire.Request_EditsAfter{EditsAfter: 1}},
		{Call: &wire.Request_Status{Status: &wire.Empty{}}},
		{Call: &wire.Request_RaiseFormat{RaiseFormat: 9}},
		{Call: &wire.Request_Question{Question: &wire.Question{Kind: "kind"}}},
		{Call: &wire.Request_Witness{Witness: &wire.Witness{Partitions: []uint32{1, 0, 7}, RegistersOnly: true}}},
		{Call: &wire.Request_Reduce{Reduce: &wire.Reduce{Partitions: []uint32{1, 7}}}},
		{Call: &wire.Request_TalliesOf{TalliesOf: &wire.Keys{Keys: [][]byte{[]byte("key"), nil}}}},
		acceptCall("tmp", 3, "@1"),
		{Call: &wire.Request_Forget{Forget: acceptCall("tmp", 3, "@1").GetAccept()}},
	} {
		frame, _ := proto.Marshal(&wire.Requests{Requests: []*wire.Request{request}})
		f.Add(frame)
	}
	store, err := Open(Config{Dir: "/data", FS: vfs.NewMem(), Partitions: 2, Level: MaxLevel, Schema: laterSchema{}})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { store.Close() })
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var frame wire.Requests
		if frame.UnmarshalVT(encoded) != nil {
			return
		}
		for _, request := range frame.Requests {
			request.Cluster, request.Roster = uint64(store.disk.View().Charter.Cluster), 1
			replies := make(chan *wire.Reply, 1)
			if store.serve(request, func(reply *wire.Reply) { replies <- reply }); !request.OneWay() && <-replies == nil {
				t.Fatal("no reply")
			}
		}
		if _, err := store.disk.Register(store.disk.View(), "key"); err != nil {
			t.Fatal(err)
		}
	})
}

// FuzzRecord decodes what a disk or a peer could hold. What decodes must encode to the same again.
func FuzzRecord(f *testing.F) {
	edited := register.Value{}.Next(1, []byte("a")).Next(2, []byte("b"))
	state := register.State{Promised: register.Ballot{Round: 9, Proposer: 1}, Accepted: register.Fast(), Pending: edited.Next(3, nil), Committed: edited}
	f.Add([]byte("rkey"), state.Encode())
	f.Add([]byte("termkey"), append([]byte{3}, state.Encode()...))
	f.Add([]byte{}, wire.EncodeRoster(ring.Roster{Number: 1, Members: []ring.Member{{ID: 1, Name: "a", Zone: "z"}}}))
	for origin := range uint64(2) {
		record := disk.TallyRecord(tally.Tally{Key: "key", Bucket: 4, Origin: origin, Total: 5, Detail: []byte("x")})
		f.Add(record.Key, record.Value)
	}
	encode := func(item disk.Item) *wire.Record {
		if item.IsTally {
			return disk.TallyRecord(item.Tally)
		}
		return &wire.Record{Key: []byte("r" + item.Key), Value: item.Register.Encode()}
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		record := &wire.Record{Key: key, Value: value}
		if term, indexed, _, err := disk.DecodeScanned(record); err == nil && term+indexed != string(key) {
			t.Fatalf("%q split into %q and %q", key, term, indexed)
		}
		if roster, err := wire.DecodeRoster(value); err == nil && len(ring.NewTable(roster, 1, 3).Partitions[0].New) == 0 {
			t.Fatal("a roster with no replicas")
		}
		item, err := disk.DecodeRecord(record)
		if err != nil {
			return
		}
		once := encode(item)
		if again, err := disk.DecodeRecord(once); err != nil || !bytes.Equal(once.Key, key) || !proto.Equal(encode(again), once) {
			t.Fatalf("%+v came back as %+v, %v", item, again, err)
		}
	})
}
