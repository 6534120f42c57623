package client

// Health is the verdict on a cluster, and the findings behind it, the worst first.
type Health struct {
	Verdict  Severity  `json:"verdict"`
	Findings []Finding `json:"findings"`
}

// Severity says how bad a finding is. A verdict is Healthy, Warning or Critical.
type Severity string

// The severities.
const (
	Healthy  Severity = "healthy"
	Notice   Severity = "notice"   // may be what the operator wants, so it leaves the verdict Healthy
	Warning  Severity = "warning"  // the cluster serves, but needs attention
	Critical Severity = "critical" // some requests fail
)

// Finding is one fact about a cluster's health. Code is stable and, with the
// parameters, lets a client word it. Text and Advice are the English wording.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	Advice   string   `json:"advice,omitempty"`

	Nodes   []string `json:"nodes,omitempty"`
	Address string   `json:"address,omitempty"`
	Count   int      `json:"count,omitempty"`
	Total   int      `json:"total,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Setting string   `json:"setting,omitempty"`
	Values  []string `json:"values,omitempty"` // of Setting, on each of Nodes
}
