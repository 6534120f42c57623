package servers

import (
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

// fill creates count links with generated slugs, in batches, and makes them the system's Links.
func (l *Lab) fill(ctx context.Context, system *System, count int) error {
	system.Links = links.New(count)
	urls, start := system.URLs(), time.Now()
	var loaded atomic.Int64
	progress := rate.Sometimes{Interval: 5 * time.Second}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for first := 0; first < count && ctx.Err() == nil; first += batchLinks {
		group.Go(func() error {
			client := Client{URL: urls[first/batchLinks%len(urls)], Token: system.Token}
			size := min(batchLinks, count-first)
			if err := client.createLinks(ctx, system.Links, first, size); err != nil {
				return fmt.Errorf("load links: %w", err)
			}
			done := loaded.Add(int64(size))
			progress.Do(func() {
				l.Progress("%s: loaded %s of %s links, %s a second", system.Name, humanize.Comma(done),
					humanize.Comma(int64(count)), humanize.Comma(int64(float64(done)/time.Since(start).Seconds())))
			})
			return nil
		})
	}
	return group.Wait()
}

// createLinks creates size links of the table, and sends again those that met a 503.
func (c Client) createLinks(ctx context.Context, table *links.Table, first, size int) (err error) {
	pending := make([]int, size)
	for i := range pending {
		pending[i] = first + i
	}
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
