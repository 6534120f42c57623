package kutt

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/slugring/slugring/node/internal/link"
)

// Kutt names a link by a UUID, and slugring finds one only by its name. So an id is part of the link's ID, which
// tells it from a later link with its slug, and then its name. That has a UUID's form if the name has up to 12 bytes.

const checkBytes, uuidBytes = 4, 16

func idOf(l link.Link) string {
	packed := l.AppendCompact(binary.BigEndian.AppendUint32(nil, uint32(l.ID)))
	digits := hex.EncodeToString(append(packed, make([]byte, max(0, uuidBytes-len(packed)))...))
	return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
}

func nameIn(id string) (_ link.Name, ok bool) {
	packed, err := hex.DecodeString(strings.ReplaceAll(id, "-", ""))
	if err != nil || len(packed) < uuidBytes {
		return link.Name{}, false
	}
	return link.ParseCompact(strings.TrimRight(string(packed[checkBytes:]), "\x00")), true
}
