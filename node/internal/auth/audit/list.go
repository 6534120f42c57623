package audit

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// One call reads at most maxScans pages of filteredPage entries.
const maxScans, filteredPage = 4, 1000

// List returns a page of entries, newest first.
func (l *Log) List(ctx context.Context, query client.AuditQuery) (client.AuditPage, error) {
	page := client.AuditPage{Entries: []client.AuditEntry{}}
	if err := store.RequireLevel(l.cluster, store.AuditEntries.Level, "the audit list"); err != nil {
		return page, err
	}
	scan := kv.Query{Prefix: store.AuditEntries.ListPrefix(""), Limit: query.Limit, Level: store.AuditEntries.Level}
	after, err := base64.RawURLEncoding.DecodeString(query.Cursor)
	if scan.After = string(after); err != nil || len(after) > kv.MaxKeyBytes || scan.After != "" && !strings.HasPrefix(scan.After, scan.Prefix) {
		return page, refusal.BadInput("the cursor is not a nextCursor of this list").WithCode(code.CursorInvalid)
	}
	if query.By != "" || query.Action != "" {
		scan.Limit = filteredPage
	}
	for range maxScans {
		found, err := l.cluster.Scan(ctx, scan)
		if err != nil {
			return page, err
		}
		scan.After = found.Next
		for i, register := range found.Entries {
			var entry client.AuditEntry
			if _, data := store.CutExpiry(register.Data); json.Unmarshal(data, &entry) != nil {
				return page, fmt.Errorf("cannot read the audit entry %q", register.Key)
			}
			if admits(query, entry) {
				page.Entries = append(page.Entries, entry)
			}
			if len(page.Entries) == query.Limit && i < len(found.Entries)-1 {
				scan.After = store.TermListed + register.Key
				break
			}
		}
		if scan.After == "" || len(page.Entries) == query.Limit {
			break
		}
	}
	page.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(scan.After))
	return page, nil
}

func admits(query client.AuditQuery, entry client.AuditEntry) bool {
	_, name, _ := strings.Cut(entry.By, ":")
	family, _, _ := strings.Cut(entry.Action, ".")
	fits := func(wanted, whole, part string) bool {
		wanted = strings.TrimSpace(wanted)
		return wanted == "" || strings.EqualFold(wanted, whole) || strings.EqualFold(wanted, part)
	}
	return fits(query.By, entry.By, name) && fits(query.Action, entry.Action, family)
}
