package membership

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	addressesName = "kv/addresses"
	vacatedName   = "kv/vacated"
	roundTripName = "kv/round-trip"
	roundTripStep = 40 * time.Millisecond // a smaller change is not saved
	// An address that a member has left is dialled for a day: a machine that is emptied and
	// started there with its old flags must learn of this cluster before it founds another.
	vacatedKept = 24 * time.Hour
	maxVacated  = 16
)

// addressBook is where the members are, and where members were. It outlasts a restart.
type addressBook struct {
	disk    *disk.Disk
	members map[ring.ID]string
	vacated []vacated // oldest first
}

type vacated struct {
	Addr string    `json:"addr"`
	At   time.Time `json:"at"`
}

func loadAddressBook(store *disk.Disk) (book addressBook, err error) {
	book.disk = store
	if book.members, err = LastAddresses(store); err == nil {
		book.vacated, err = load[[]vacated](store, vacatedName)
	}
	return book, err
}

// LastAddresses returns the gossip address at which each member was last seen.
func LastAddresses(store *disk.Disk) (map[ring.ID]string, error) {
	return load[map[ring.ID]string](store, addressesName)
}

// update stores where the members are now. What cannot be saved is tried again at the next call.
func (b *addressBook) update(roster ring.Roster, find func(ring.ID) (ring.Peer, bool), now time.Time) {
	members := map[ring.ID]string{}
	for _, member := range roster.Everyone() {
		if peer, alive := find(member.ID); alive {
			members[member.ID] = peer.GossipAddr.String()
		} else if addr, known := b.members[member.ID]; known {
			members[member.ID] = addr
		}
	}
	left := slices.Clone(b.vacated)
	for id, addr := range b.members {
		if _, stays := members[id]; !stays && !slices.ContainsFunc(left, func(v vacated) bool { return v.Addr == addr }) {
			left = append(left, vacated{addr, now})
		}
	}
	taken := slices.Collect(maps.Values(members))
	left = slices.DeleteFunc(left, func(v vacated) bool { return now.Sub(v.At) > vacatedKept || slices.Contains(taken, v.Addr) })
	left = left[max(0, len(left)-maxVacated):]
	if !slices.Equal(left, b.vacated) && save(b.disk, vacatedName, left) == nil {
		b.vacated = left
	}
	if !maps.Equal(members, b.members) && save(b.disk, addressesName, members) == nil {
		b.members = members
	}
}

// silent returns the addresses in the book at which none of peers is.
func (b *addressBook) silent(peers []ring.Peer) []string {
	addrs := slices.Collect(maps.Values(b.members))
	for _, left := range b.vacated {
		addrs = append(addrs, left.Addr)
	}
	return slices.DeleteFunc(addrs, func(addr string) bool {
		return slices.ContainsFunc(peers, func(peer ring.Peer) bool { return peer.GossipAddr.String() == addr })
	})
}

// load returns a document that save stored, or the zero value.
func load[T any](store *disk.Disk, name string) (document T, err error) {
	stored, err := store.LoadLocal(name)
	if len(stored) > 0 {
		err = json.Unmarshal(stored, &document)
	}
	return document, err
}

func save[T any](store *disk.Disk, name string, document T) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return store.SaveLocal(name, encoded)
}

// LastRoundTrip returns about the longest round-trip time that this node measured before, or 0.
// Gossip's timeouts are set from it, since memberlist cannot change them while it runs.
func LastRoundTrip(store *disk.Disk) time.Duration {
	roundTrip, _ := load[time.Duration](store, roundTripName) // without it, they suit a local network
	return roundTrip
}

func (a *Agent) saveRoundTrip() {
	measured := a.Caller.Farthest()
	if measured > 0 && (measured-a.roundTrip).Abs() > roundTripStep && save(a.Disk, roundTripName, measured) == nil {
		a.roundTrip = measured
	}
}
