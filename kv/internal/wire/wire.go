// Package wire defines the messages between nodes. It imports only ring.
package wire

// vtprotobuf's methods use no reflection, which takes a twentieth off a cluster's CPU per create.
//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-vtproto_out=. --go-vtproto_opt=paths=source_relative,features=marshal+unmarshal+size wire.proto

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/slugring/slugring/ring"
)

// RosterKey names the register that decides the next roster. Callers cannot use it as a key.
const RosterKey = ""

// Failure returns the reply that reports an error.
func Failure(err error) *Reply { return &Reply{Code: Reply_FAILED, Detail: err.Error()} }

// OneWay reports whether a request gets no reply.
func (r *Request) OneWay() bool { return r.GetCommit() != nil }

// Bulk reports whether a request or its reply may be large, and should not hold up the small ones.
func (r *Request) Bulk() bool {
	return r.GetPull() != nil || r.GetAddTallies() != nil || r.GetReduce() != nil || r.GetTalliesOf() != nil
}

// Timed reports whether a request is rare, and so quickly served that its time measures the network.
func (r *Request) Timed() bool {
	switch r.GetCall().(type) {
	case *Request_Status, *Request_Compare, *Request_EditsAfter, *Request_Hello:
		return true
	}
	return false
}

// rosterDocument holds a roster of level 1 in its own fields, and any other in Raised. The first release
// finds no members in that, and refuses it. Otherwise it would store the roster and pass it on without its level.
type rosterDocument struct {
	*ring.Roster
	Raised *ring.Roster `json:"raised,omitempty"`
}

// EncodeRoster returns a roster as it is proposed and sent.
func EncodeRoster(roster ring.Roster) []byte {
	document := rosterDocument{Roster: &roster}
	if roster.Level() > 1 {
		document = rosterDocument{Raised: &roster}
	}
	encoded, _ := json.Marshal(document) // a Roster always encodes
	return encoded
}

// DecodeRoster reads and checks what EncodeRoster wrote.
func DecodeRoster(encoded []byte) (ring.Roster, error) {
	var document rosterDocument
	if err := json.Unmarshal(encoded, &document); err != nil {
		return ring.Roster{}, fmt.Errorf("read roster: %w", err)
	}
	roster := *cmp.Or(document.Raised, document.Roster, &ring.Roster{})
	return roster, roster.Validate()
}
