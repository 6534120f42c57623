package route

import (
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/store"
)

// NoAudit is the Audit of an admin's write that is left out of the audit list.
const NoAudit = "-"

// Audited says what the request acts on, for its entry in the audit list. Without it the target is the path's parameters.
func (r *Request) Audited(target, detail string) { r.auditTarget, r.auditDetail = target, detail }

// AuditEntry returns the entry of an action by the request's caller.
func (r *Request) AuditEntry(action, target, detail string) client.AuditEntry {
	return client.AuditEntry{By: string(r.Caller.Principal), Action: action, Target: target, Detail: detail, Address: r.Address().String()}
}

// storedSpelling returns a parameter of the path. Addresses and teams' names are taken in any case.
func storedSpelling(r *Request, parameter string) string {
	value := r.Param(strings.Trim(parameter, "{}"))
	if parameter == "{email}" || strings.HasPrefix(r.route.Path, "/api/v1/teams/") {
		return strings.ToLower(value)
	}
	return value
}

// audit records a request that has or may have taken effect.
func (g *Guard) audit(r *Request, err error) {
	action, writes := r.route.Audit, r.route.Method != http.MethodGet
	if action == "" && r.route.Access == Admin && writes {
		action = r.route.Name
	}
	if action == "" || action == NoAudit || r.HTTP.IsHead() {
		return
	}
	target := r.auditTarget
	if target == "" {
		for _, segment := range r.route.segments {
			if isParameter(segment) {
				target += " " + storedSpelling(r, segment)
			}
		}
	}
	entry := r.AuditEntry(action, strings.TrimSpace(target), r.auditDetail)
	switch {
	case err == nil:
		g.Audit.Record(entry)
	case writes && r.Caller.HasToken() && store.OutcomeUnknown(err):
		entry.Detail = strings.TrimSpace("(outcome unknown) " + entry.Detail)
		g.Audit.RecordLater(entry)
	}
}
