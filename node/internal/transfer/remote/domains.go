package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/transfer/importer"
)

// maxDomains is as many as a cluster can register.
const maxDomains = 10_000

// registrar registers a service's domains before their links arrive. It changes no domain that the cluster has.
type registrar struct {
	cluster *client.Client
	job     *importer.Importer
	note    func(string)
	tried   map[string]bool

	mu    sync.Mutex
	added []string // or in a dry run, would be
}

func newRegistrar(cluster *client.Client, job *importer.Importer) *registrar {
	return &registrar{cluster: cluster, job: job, tried: map[string]bool{}}
}

func (r *registrar) registered() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.added...)
}

func (r *registrar) awaits(host string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job.DryRun && slices.Contains(r.added, host)
}

func (r *registrar) registerAll(ctx context.Context, domains []client.NewDomain) error {
	for _, domain := range domains {
		if domain.Host != client.DefaultDomain {
			if err := r.register(ctx, domain); err != nil {
				return err
			}
		} else if flags := flagsOf(domain); flags != "" {
			// These would move the web app, and change what the cluster's other links do.
			r.note("the main domain's own redirects are not imported; to have them, run slugring domain edit default" + flags)
		}
	}
	return nil
}

func flagsOf(domain client.NewDomain) (flags string) {
	for _, flag := range [][2]string{{"root-url", domain.RootURL}, {"not-found-url", domain.NotFoundURL}, {"expired-url", domain.ExpiredURL}} {
		if flag[1] != "" {
			flags += fmt.Sprintf(" --%s %.2000q", flag[0], flag[1])
		}
	}
	return flags
}

func (r *registrar) register(ctx context.Context, domain client.NewDomain) error {
	host, _, invalid := input.Domain(domain.Host)
	if domain.Host == "" || invalid != nil || r.job.Domain != "" || r.tried[host] || len(r.tried) == maxDomains {
		return nil
	}
	r.tried[host] = true
	err := r.job.Retry.Do(ctx, func() error {
		_, err := r.cluster.Domain(ctx, host)
		return err
	})
	switch {
	case client.HasStatus(err, http.StatusForbidden): // the importer says so if the domain is missing
		return nil
	case !client.HasStatus(err, http.StatusNotFound):
		return err
	case r.job.DryRun:
		r.note(fmt.Sprintf("the domain %s would be registered; until then, its links cannot be checked", host))
	default:
		err = r.add(ctx, domain)
		if why, ok := errors.AsType[*client.Problem](err); ok && why.Status < http.StatusInternalServerError {
			r.note(fmt.Sprintf("cannot register the domain %s: %s", host, why.Detail))
			return nil
		} else if err != nil {
			return err
		}
		r.note("registered the domain " + host)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.added = append(r.added, host)
	return nil
}

// add gives up a domain's redirects if those are refused, since its links matter more.
func (r *registrar) add(ctx context.Context, domain client.NewDomain) error {
	err := r.job.Retry.Do(ctx, func() error {
		_, err := r.cluster.AddDomain(ctx, domain)
		return err
	})
	if client.HasStatus(err, http.StatusBadRequest) && flagsOf(domain) != "" {
		r.note(fmt.Sprintf("the redirects of %.100q are not imported: %v", domain.Host, err))
		return r.add(ctx, client.NewDomain{Host: domain.Host})
	}
	return err
}
