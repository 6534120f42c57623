package v1

import (
	"cmp"
	"context"
	"net/http"
	"runtime"
	"sync"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

const (
	// parallelCreates is enough for many to share each fsync and peer call.
	parallelCreates = 256
	// parallelBytes bounds the destinations in flight. Long ones cost CPU, and visits queue behind every runnable goroutine.
	parallelBytes = 128 << 10
)

// item is one link of a batch, and what became of it.
type item struct {
	given   client.BatchLink
	draft   links.Draft
	link    link.Link
	found   bool     // the link was there already
	changed []string // by an update
	err     error
}

// job is one batch as it runs.
type job struct {
	transferRoutes
	caller                      auth.Caller
	host                        string
	once                        links.Idempotency
	importing, updating, dryRun bool
	create                      func(context.Context, auth.Caller, links.Draft) (links.Created, error)
}

func (h transferRoutes) batch(r *route.Request) error {
	options, items, err := readBatch(r.Body())
	if err != nil {
		return err
	}
	j := job{transferRoutes: h, caller: r.Caller, host: r.Host(), once: links.Idempotency{Key: idempotencyKey(r), Body: r.Body()}}
	results, err := j.runBatch(r.Context(), r.BaseURL(), options, items)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.BatchResults{Results: results})
}

func (j job) runBatch(ctx context.Context, baseURL string, options client.Batch, items []item) ([]client.BatchResult, error) {
	if j.importing, j.updating, j.dryRun = options.Import, options.Update, options.DryRun; j.updating && !j.importing {
		return nil, refusal.InField("update", refusal.BadInput(`update needs "import": true`))
	}
	if j.create = j.links.Create; j.dryRun {
		j.create = j.links.NewDryRun().Create
	}
	j.decodeSlugs(items)
	if err := j.prepare(ctx, items); err != nil {
		return nil, err
	}
	j.runAll(ctx, j.queues(items))
	if !j.dryRun {
		j.importClicks(ctx, items)
	}
	results := make([]client.BatchResult, len(items))
	for i := range items {
		results[i] = j.result(baseURL, &items[i])
	}
	j.addVisitsLeft(items, results)
	j.markDifferences(items, results)
	return results, nil
}

// queues puts the items that want one slug in one queue, so that the first of them gets it.
func (j job) queues(items []item) (all [][]*item) {
	queueOf := map[link.Name]int{}
	for i := range items {
		it := &items[i]
		if it.err != nil {
			continue
		}
		name, err := j.links.StoredName(it.draft.Name)
		if at, wanted := queueOf[name]; wanted && err == nil {
			all[at] = append(all[at], it)
		} else {
			queueOf[name] = len(all)
			all = append(all, []*item{it})
		}
	}
	return all
}

// runAll keeps its goroutines from queue to queue, since growing a new stack for each create is costly.
func (j job) runAll(ctx context.Context, all [][]*item) {
	waiting := make(chan []*item, len(all))
	bytes := 1
	for _, queue := range all {
		waiting <- queue
		bytes += len(queue[0].given.Destination)
	}
	close(waiting)
	var running sync.WaitGroup
	for range min(parallelCreates, len(all), 1+len(all)*parallelBytes/bytes) {
		running.Go(func() {
			growStack()
			for queue := range waiting {
				j.runInOrder(ctx, queue)
			}
		})
	}
	running.Wait()
}

// growStack takes the stack that a create needs in one step, while there is nothing on it. Otherwise
// the runtime doubles it several times, and walks and copies all its frames each time.
//
//go:noinline
func growStack() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}

func (j job) runInOrder(ctx context.Context, queue []*item) {
	var unknown error
	for _, it := range queue {
		// While an earlier create may yet commit, a later one must not overtake it.
		if it.err = cmp.Or(unknown, ctx.Err()); it.err == nil {
			it.err = j.run(ctx, it)
		}
		if it.err != nil && problem.From(it.err).Status >= http.StatusInternalServerError {
			unknown = it.err
		}
	}
}

func (j job) run(ctx context.Context, it *item) error {
	if j.updating {
		if done, err := j.update(ctx, it); done {
			return err
		}
	}
	created, err := j.create(ctx, j.caller, it.draft)
	hasHolder := created.Slug != "" // it has none if what is taken is one of the draft's aliases
	if j.importing && hasHolder && (refusal.HasCode(err, code.SlugTaken) || refusal.HasCode(err, code.SlugDeleted)) {
		err = j.refuseOtherLink(it.draft, created.Link)
		created.Reused = true
	}
	it.link, it.found = created.Link, created.Reused
	return err
}

func slugConflict(cause code.Code, slug, format string, args ...any) error {
	return refusal.InField("slug", refusal.New(refusal.Conflict, format, args...).WithCode(cause).WithValues(code.Values{Value: slug}))
}

func (j job) result(baseURL string, it *item) client.BatchResult {
	if it.err != nil {
		if j.dryRun {
			it.err = store.BeforeWrite(it.err)
		}
		why := problem.From(it.err)
		if why.Status == http.StatusInternalServerError {
			j.log.Error("a create of a batch failed", "error", it.err)
		}
		return client.BatchResult{Status: why.Status, Detail: why.Detail, Code: why.Code, Values: why.Values, Field: why.Field}
	}
	view := View(baseURL, it.link)
	if it.link.Slug == "" { // a dry run draws none
		view.ShortURL = ""
	}
	if it.found {
		return client.BatchResult{Status: http.StatusOK, Link: &view, Changed: it.changed}
	}
	return client.BatchResult{Status: http.StatusCreated, Link: &view}
}
