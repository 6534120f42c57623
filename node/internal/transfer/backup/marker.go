package backup

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// The marker is a register that names the restore a cluster has taken. It tells
// a restore that is run again from one that is aimed at a cluster in use.
const (
	markerKey    = "restore"
	markerFormat = 1
)

// A marker is its format, a byte that is 1 once the restore has finished, and the restore's id.
func encodeMarker(restore client.Restore) []byte {
	data := append([]byte{markerFormat, 0}, restore.ID...)
	if restore.Finished {
		data[1] = 1
	}
	return data
}

func decodeMarker(value kv.Value) (client.Restore, error) {
	switch {
	case value.Version == 0:
		return client.Restore{}, nil
	case len(value.Data) < 2 || value.Data[0] != markerFormat:
		return client.Restore{}, errors.New("the restore marker has a format that this version cannot read; upgrade this node")
	}
	return client.Restore{ID: string(value.Data[2:]), Finished: value.Data[1] == 1}, nil
}

// LastRestore tells the click counter whether old tallies may still arrive.
func LastRestore(ctx context.Context, store *kv.Store) (clicks.Restore, error) {
	marker, err := store.Read(ctx, markerKey)
	if err != nil {
		return clicks.Restore{}, err
	}
	restore, err := decodeMarker(marker)
	return clicks.Restore{Version: marker.Version, Unfinished: marker.Version > 0 && !restore.Finished}, err
}

// Begin lets the restore with that id load records, unless it has finished.
func Begin(ctx context.Context, store *kv.Store, id string, merge bool) (client.Restore, error) {
	wanted := client.Restore{ID: id}
	if !merge {
		if err := refuseClusterInUse(ctx, store); err != nil {
			return wanted, err
		}
	}
	value, err := store.Update(ctx, markerKey, func(current kv.Value) ([]byte, error) {
		if merge || current.Version == 0 {
			return encodeMarker(wanted), nil
		}
		return current.Data, nil
	})
	if err != nil {
		return wanted, err
	}
	return markerOf(value, id)
}

// refuseClusterInUse passes a cluster that is empty, or has a marker to speak for what it holds.
func refuseClusterInUse(ctx context.Context, store *kv.Store) error {
	if marker, err := store.Read(ctx, markerKey); err != nil || marker.Version > 0 {
		return err
	}
	inUse := refusal.New(refusal.Conflict, "the cluster is in use: it holds links, API keys, a blocklist or the like. "+
		"Restore into a new cluster, or pass --merge to add only what this one lacks")
	return store.Walk(ctx, kv.Visitor{Entry: func(entry kv.Entry) error {
		if isContent(entry.Key) && !isSpent(entry) {
			return inUse
		}
		return nil
	}})
}

// markerOf returns the state of the restore with that id, if it is the one that the marker names.
func markerOf(value kv.Value, id string) (client.Restore, error) {
	restore, err := decodeMarker(value)
	switch {
	case err != nil || restore.ID == id:
		return restore, err
	case restore.ID == "":
		return restore, refusal.New(refusal.Conflict, "no restore has begun on this cluster")
	}
	return restore, refusal.New(refusal.Conflict, "the cluster has taken a restore of other data. "+
		"Restore into a new cluster, or pass --merge to add only what this one lacks")
}

// Finish records that the restore with that id has loaded every part.
func Finish(ctx context.Context, store *kv.Store, id string) (client.Restore, error) {
	finished := client.Restore{ID: id, Finished: true}
	_, err := store.Update(ctx, markerKey, func(current kv.Value) ([]byte, error) {
		_, err := markerOf(current, id)
		return encodeMarker(finished), err
	})
	return finished, err
}
