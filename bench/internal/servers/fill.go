package servers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/bench/internal/links"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const (
	batchLinks      = 1000
	batchesInFlight = 4
	batchAttempts   = 10
)

// Fill creates count links with generated slugs, in batches, and makes them the system's Links.
func (l *Lab) Fill(ctx context.Context, system *System, count int) error {
	system.Links = links.New(count)
	return l.createMissing(ctx, system)
}

// createMissing creates those of the system's Links that have no slug yet.
func (l *Lab) createMissing(ctx context.Context, system *System) error {
	urls, count, start := system.URLs(), system.Links.Len(), time.Now()
	var loaded atomic.Int64
	progress := rate.Sometimes{Interval: 5 * time.Second}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for first := 0; first < count && groupCtx.Err() == nil; first += batchLinks {
		missing := system.Links.Missing(first, min(first+batchLinks, count))
		if len(missing) == 0 {
			continue
		}
		group.Go(func() error {
			client := system.clientOf(urls[first/batchLinks%len(urls)])
			if err := client.createLinks(groupCtx, system.Links, missing); err != nil {
				return fmt.Errorf("load links: %w", err)
			}
			done := loaded.Add(int64(len(missing)))
			progress.Do(func() {
				l.Progress("%s: loaded %s of %s links, %s a second", system.Name, humanize.Comma(int64(first+len(missing))),
					humanize.Comma(int64(count)), humanize.Comma(int64(float64(done)/time.Since(start).Seconds())))
			})
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// createLinks creates some links of the table, and sends again those that met a 503.
func (c Client) createLinks(ctx context.Context, table *links.Table, pending []int) (err error) {
	for range batchAttempts {
		if pending, err = c.createBatch(ctx, table, pending); !errors.Is(err, errUnavailable) {
			return err
		}
		if err := Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return err
}

func (c Client) createBatch(ctx context.Context, table *links.Table, numbers []int) (pending []int, err error) {
	var batch struct {
		Links []Link `json:"links"`
	}
	for _, number := range numbers {
		batch.Links = append(batch.Links, Link{Destination: links.Destination(uint64(number))})
	}
	body, _ := json.Marshal(batch) // strings always marshal
	if body, err = c.call(ctx, callLimit, http.MethodPost, "/api/v1/batch", body); err != nil {
		return numbers, err
	}
	var answer struct {
		Results []struct {
			Status int
			Link   struct{ Slug string }
			Detail string
		}
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Results) != len(numbers) {
		return nil, fmt.Errorf("a batch of %d was answered with %.300s", len(numbers), body)
	}
	for i, result := range answer.Results {
		switch result.Status {
		case http.StatusCreated:
			if err := table.Set(numbers[i], result.Link.Slug); err != nil {
				return nil, err
			}
		case http.StatusServiceUnavailable:
			pending, err = append(pending, numbers[i]), fmt.Errorf("%w %s", errUnavailable, result.Detail)
		default:
			return nil, fmt.Errorf("a create was answered %d %s", result.Status, result.Detail)
		}
	}
	return pending, err
}
