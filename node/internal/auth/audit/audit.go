// Package audit is the cluster's list of admins' and managers' actions, and of sign-ins. It imports kv and store.
package audit

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/settings"
)

const (
	writeTimeout  = 2 * time.Second
	retryEvery    = time.Second
	maxWaiting    = 1024
	maxTextLength = 500
	forever       = 200 * 365 * duration.Day
)

// Log keeps each entry in a register of its own, whose key sorts the newest first.
type Log struct {
	cluster  *kv.Store
	settings *settings.Settings
	clock    *clock.Clock
	median   *store.MedianClock
	log      *slog.Logger
	waiting  chan kv.Entry // with no expiry yet
}

// New returns the list. Call Run too.
func New(cluster *kv.Store, settings *settings.Settings, clock *clock.Clock, log *slog.Logger) *Log {
	return &Log{cluster, settings, clock, store.NewMedianClock(cluster, clock), log, make(chan kv.Entry, maxWaiting)}
}

// Record dates an entry, logs it and stores it. The action has taken place, so
// if the replicas do not answer it does not fail, and leaves the entry to Run.
func (l *Log) Record(entry client.AuditEntry) {
	if register, ok := l.prepare(entry); ok && l.write(context.Background(), register) != nil {
		l.enqueue(register)
	}
}

// RecordLater is Record that does not wait.
func (l *Log) RecordLater(entry client.AuditEntry) {
	if register, ok := l.prepare(entry); ok {
		l.enqueue(register)
	}
}

// prepare logs an entry, and returns its register if the cluster's level allows one.
func (l *Log) prepare(entry client.AuditEntry) (_ kv.Entry, ok bool) {
	entry.At, entry.Target, entry.Detail = l.clock.Now().Truncate(time.Microsecond), printable(entry.Target), printable(entry.Detail)
	l.log.Info("audit", "action", entry.Action, "by", entry.By, "target", entry.Target, "detail", entry.Detail, "address", entry.Address)
	data, _ := json.Marshal(entry) // no field can fail
	return kv.Entry{
		Key:   store.AuditEntries.Key(fmt.Sprintf("%016x%.8s", math.MaxInt64-entry.At.UnixMicro(), rand.Text())),
		Value: kv.Value{Data: data},
	}, l.keep() > 0 && l.cluster.Level() >= store.AuditEntries.Level
}

func (l *Log) keep() time.Duration { return min(time.Duration(l.settings.Get().KeepAudit), forever) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxTextLength, text))
}

func (l *Log) write(ctx context.Context, register kv.Entry) error {
	expiry := l.median.Now(ctx).Add(l.keep())
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if _, err := l.cluster.Create(ctx, register.Key, store.WithExpiry(expiry, register.Data)); !errors.Is(err, kv.ErrTaken) {
		return err
	}
	return nil // by an earlier try
}

func (l *Log) enqueue(register kv.Entry) {
	select {
	case l.waiting <- register:
	default:
		l.log.Warn("an audit entry is only in this log: too many are waiting for their replicas")
	}
}

// Run stores the entries that wait, until ctx ends.
func (l *Log) Run(ctx context.Context) {
	for {
		select {
		case register := <-l.waiting:
			if l.write(ctx, register) == nil {
				continue
			}
			l.enqueue(register) // behind the others, whose replicas may be up
			select {
			case <-time.After(retryEvery):
			case <-ctx.Done():
				return
			}
		case <-ctx.Done():
			return
		}
	}
}
