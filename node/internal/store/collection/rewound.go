package collection

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
)

// A forced removal can leave a register with an older value than the members have in memory. The copies win,
// so that a revoked key stays revoked. A copy was committed, so a read that began later is older for no other reason.

// outranks reports whether a copy is newer than a value that was read from its register afterwards.
func (c copied) outranks(stored kv.Value) bool {
	return stored.Version > 0 && (c.version > stored.Version || c.version == stored.Version && c.data == nil)
}

// writeBack stores a copy in its register, if it outranks what that holds.
func (r *Registry) writeBack(ctx context.Context, key string, held copied) (err error) {
	check := func(current kv.Value) error {
		if !held.outranks(current) {
			return errUnchanged
		}
		return nil
	}
	if held.data == nil {
		err = r.cluster.Drop(ctx, key, check)
	} else {
		_, err = r.cluster.Update(ctx, key, func(current kv.Value) ([]byte, error) { return held.data, check(current) })
	}
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}
