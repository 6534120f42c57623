// Package wire defines the messages between nodes. It imports only ring.
package wire

// vtprotobuf's methods use no reflection, which takes a twentieth off a cluster's CPU per create.
//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-vtproto_out=. --go-vtproto_opt=paths=source_relative,features=marshal+unmarshal+size wire.proto

import (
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
	return r.GetPull() != nil || r.GetAddTallies() != nil
}

// EncodeRoster returns a roster as it is stored and sent.
func EncodeRoster(roster ring.Roster) []byte {
	document, _ := json.Marshal(roster) // a Roster always encodes
	return document
}

// DecodeRoster reads and checks what EncodeRoster wrote.
func DecodeRoster(document []byte) (ring.Roster, error) {
	var roster ring.Roster
	if err := json.Unmarshal(document, &roster); err != nil {
		return ring.Roster{}, fmt.Errorf("read roster: %w", err)
	}
	return roster, roster.Validate()
}
