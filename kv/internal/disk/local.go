package disk

// LocalChange is kv.LocalChange.
type LocalChange struct {
	Name string
	Data []byte
}

// WriteLocal makes all of the changes or none.
func (d *Disk) WriteLocal(changes []LocalChange, sync bool) error {
	return d.Write(sync, func(txn *Txn) error {
		for _, change := range changes {
			if key := []byte(string(localSpace) + change.Name); change.Data == nil {
				txn.delete(key)
			} else {
				txn.set(key, change.Data)
			}
		}
		return nil
	})
}

// EachLocal is kv.Store.EachLocal.
func (d *Disk) EachLocal(prefix, after string, visit func(rest string, data []byte) bool) error {
	var start []byte
	if after != "" {
		start = []byte(after)
	}
	return d.each([]byte(string(localSpace)+prefix), start, func(rest, data []byte) (bool, error) { return visit(string(rest), data), nil })
}
