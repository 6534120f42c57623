package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// Batch makes many links, and returns a result for each. It repeats itself as Create does. To finish
// the links whose result is a 503, set IdempotencyKey and send the whole batch again.
func (c *Client) Batch(ctx context.Context, batch Batch) ([]BatchResult, error) {
	var answer BatchResults
	var err error
	if (batch.Import || batch.DryRun) && batch.IdempotencyKey == "" {
		err = c.Call(ctx, http.MethodPost, "/api/v1/batch", batch, &answer)
	} else {
		err = c.postOnce(ctx, "/api/v1/batch", batch.IdempotencyKey, batch, &answer)
	}
	if err == nil && len(answer.Results) != len(batch.Links) {
		err = fmt.Errorf("%s gave %d results for %d links; %w", c.baseURL, len(answer.Results), len(batch.Links), ErrForeignAnswer)
	}
	return answer.Results, err
}

// Export reads a page of the caller's links with their click totals. The first cursor is empty.
func (c *Client) Export(ctx context.Context, cursor string) (page ExportPage, err error) {
	return c.ExportTeam(ctx, "", cursor)
}

// ExportTeam is Export for the links of one team, which is as ListQuery.Team.
func (c *Client) ExportTeam(ctx context.Context, team, cursor string) (page ExportPage, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/export?"+url.Values{"team": {team}, "cursor": {cursor}}.Encode(), nil, &page)
	return page, err
}

// Backup returns a backup as it is taken. Only its last bytes say whether it is whole.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, http.MethodGet, "/api/v1/backup", "", nil)
}

// BeginRestore begins or resumes a restore. With merge the cluster may be in use.
func (c *Client) BeginRestore(ctx context.Context, id string, merge bool) (restore Restore, err error) {
	err = c.Call(ctx, http.MethodPut, fmt.Sprintf("/api/v1/restore/%s?merge=%t", id, merge), nil, &restore)
	return restore, err
}

// RestoreRecords loads a part of a backup, which is in the format of a whole one.
func (c *Client) RestoreRecords(ctx context.Context, id string, part []byte) (restored RestoredRecords, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := c.stream(ctx, http.MethodPost, "/api/v1/restore/"+id+"/records", "application/octet-stream", bytes.NewReader(part))
	if err != nil {
		return restored, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&restored)
	return restored, err
}

// FinishRestore records that every part has been loaded.
func (c *Client) FinishRestore(ctx context.Context, id string) error {
	return c.Call(ctx, http.MethodPost, "/api/v1/restore/"+id+"/finish", nil, nil)
}
