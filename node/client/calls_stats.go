package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// StatsQuery selects a link's visits. A field that is empty has the API's default.
type StatsQuery struct{ From, To, TimeZone, Interval string }

// Stats reads a link's statistics.
func (c *Client) Stats(ctx context.Context, slug string, query StatsQuery) (stats Stats, err error) {
	values := url.Values{"from": {query.From}, "to": {query.To}, "tz": {query.TimeZone}, "interval": {query.Interval}}
	err = c.Call(ctx, http.MethodGet, LinkPath(slug)+"/stats?"+values.Encode(), nil, &stats)
	return stats, err
}

// Top reads the most clicked links of a window, "hour" or "day".
func (c *Client) Top(ctx context.Context, window string, limit int) (top Top, err error) {
	values := url.Values{"window": {window}, "limit": {strconv.Itoa(limit)}}
	err = c.Call(ctx, http.MethodGet, "/api/v1/top?"+values.Encode(), nil, &top)
	return top, err
}
