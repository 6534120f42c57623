package collection

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
)

// A dropped register leaves nothing, so a restore could not tell a deleted record from a lost one.
// The deletion of a record of a kind that StaysDeleted therefore leaves a mark, under a hash.

// markOf returns the key of a record's mark. The time of creation tells it from other records that have had its name.
func markOf(key string, data []byte) string {
	var record struct {
		CreatedAt string `json:"createdAt"`
	}
	_ = json.Unmarshal(data[min(1, len(data)):], &record) // then the key alone names it
	sum := sha256.Sum256([]byte(key + " " + record.CreatedAt))
	return store.Deletions.Key(string(sum[:16]))
}

// markDeleted comes before the deletion, after which the record's time of creation is unknown.
func (c *Collection[T]) markDeleted(ctx context.Context, key string) error {
	if !c.kind.StaysDeleted {
		return nil
	}
	value, err := c.registry.cluster.Read(ctx, key)
	if err == nil && value.Version > 0 {
		_, err = c.registry.cluster.Create(ctx, markOf(key, value.Data), []byte{level})
	}
	if errors.Is(err, kv.ErrTaken) {
		return nil
	}
	return store.BeforeWrite(err)
}

// WasDeleted reports whether a register of a backup is a record that this cluster has deleted.
func WasDeleted(ctx context.Context, cluster *kv.Store, entry kv.Entry) (bool, error) {
	if kind := store.KindOf(entry.Key); kind == nil || !kind.StaysDeleted {
		return false, nil
	}
	mark, err := cluster.Read(ctx, markOf(entry.Key, entry.Data))
	return mark.Version > 0, err
}
