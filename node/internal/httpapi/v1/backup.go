package v1

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

const (
	// stallTimeout is how long a part of a backup may take to cross the network.
	stallTimeout = 2 * time.Minute
	maxIDBytes   = 64
)

//go:embed openapi/backup.yaml
var backupOpenAPI string

type backupRoutes struct {
	store *kv.Store
	log   *slog.Logger
}

// AddBackup adds the routes of backup and restore.
func AddBackup(table *route.Table, store *kv.Store, log *slog.Logger) {
	h := backupRoutes{store, log}
	const restore = "/api/v1/restore/{id}"
	table.Add(backupOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/backup", Access: route.Admin, Pool: route.Downloads, Handle: h.backup, Audit: "backup.take"},
		route.Route{Method: http.MethodPut, Path: restore, Access: route.Admin, Handle: h.begin, Audit: "restore.begin"},
		route.Route{
			Method: http.MethodPost, Path: restore + "/records", Access: route.Admin, Handle: h.load, Audit: route.NoAudit,
			Pool: route.Batches, MaxBody: client.MaxBatchBytes, Timeout: stallTimeout,
		},
		route.Route{Method: http.MethodPost, Path: restore + "/finish", Access: route.Admin, Handle: h.finish, Audit: "restore.finish"},
	)
}

func (h backupRoutes) backup(r *route.Request) error {
	allowPartial, err := switchIn(r, "partial", false)
	if err != nil {
		return err
	}
	status := h.store.Status(r.Context())
	if status.Unavailable > 0 && !allowPartial {
		return refusal.New(refusal.Unavailable, "%d of %d partitions lack a live majority, so a backup would miss links; "+
			"slugring cluster status shows which nodes are down, and slugring backup --partial saves what is left", status.Unavailable, status.Partitions)
	}
	origin := archive.Origin{Cluster: status.Cluster, Began: time.Now().UTC().Truncate(time.Second)}
	walk := backup.Steady(h.store)
	if status.Unavailable > 0 {
		walk = h.store.WalkPartial
		origin.Partial = &archive.Coverage{Partitions: status.Partitions, Minority: status.Unavailable - status.Unreachable, Lost: status.Unreachable}
	}
	conn, stopping := r.HTTP.Conn(), r.HTTP.Done()
	if err := r.Send(http.StatusOK, "application/octet-stream", nil); err != nil {
		return err
	}
	r.HTTP.SetBodyStreamWriter(func(body *bufio.Writer) {
		// A backup may take hours, and a node that is told to stop does not wait for it.
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		go func() {
			select {
			case <-stopping:
				cancel()
			case <-ctx.Done():
			}
		}()
		err := archive.Write(longAnswer{body, conn}, origin, func(visit kv.Visitor) error { return backup.Walk(ctx, walk, visit) })
		if err != nil {
			h.log.Warn("a backup was not completed", "error", err)
		} else {
			h.log.Info("a backup was taken", "began", origin.Began)
		}
	})
	return nil
}

// longAnswer bounds the time of each write, where the server would bound that of them all.
type longAnswer struct {
	body *bufio.Writer
	conn net.Conn
}

func (a longAnswer) Write(data []byte) (int, error) {
	if err := a.conn.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	n, err := a.body.Write(data)
	if err != nil {
		return n, err
	}
	return n, a.body.Flush()
}

func (h backupRoutes) begin(r *route.Request) error {
	merge, err := strconv.ParseBool(cmp.Or(r.Query("merge"), "false"))
	if err != nil {
		return refusal.BadInput("merge is neither true nor false")
	}
	if len(r.Param("id")) > maxIDBytes {
		return refusal.BadInput("the restore's id is over %d bytes", maxIDBytes)
	}
	restore, err := backup.Begin(r.Context(), h.store, r.Param("id"), merge)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, restore)
}

func (h backupRoutes) load(r *route.Request) error {
	restored, err := backup.Load(r.Context(), h.store, r.Param("id"), r.HTTP.PostBody())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, restored)
}

func (h backupRoutes) finish(r *route.Request) error {
	restore, err := backup.Finish(r.Context(), h.store, r.Param("id"))
	if err != nil {
		return err
	}
	h.log.Info("a restore has finished", "id", restore.ID)
	return r.JSON(http.StatusOK, restore)
}
