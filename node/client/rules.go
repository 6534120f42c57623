package client

import (
	"context"
	"net/http"
	"time"
)

// Limits on a link's rules.
const (
	MaxRules    = 50
	MaxVariants = 20
	MaxWeight   = 10_000
	// MaxBatchPasswords bounds the different passwords in one batch, since each is slow to hash.
	MaxBatchPasswords = 50
)

// Rule sends the visitors who meet all its conditions to a destination of its own.
type Rule struct {
	If          Conditions `json:"if"`
	Destination string     `json:"destination"`
}

// Conditions describe a visit. One value of each list that is given must fit.
type Conditions struct {
	System  []string `json:"system,omitempty"` // ios, android, windows, macos, linux, chromeos
	Device  []string `json:"device,omitempty"` // mobile, tablet, desktop
	Browser []string `json:"browser,omitempty"`
	// Language is compared with the visitor's first preference. de covers de-AT.
	Language []string `json:"language,omitempty"`
	Country  []string `json:"country,omitempty"` // ISO 3166 codes of two letters
	Network  []string `json:"network,omitempty"` // CIDR
	// Query has the parameters that the visit must all have. The value * is any value.
	Query  map[string]string `json:"query,omitempty"`
	After  TimeText          `json:"after,omitempty"`
	Before TimeText          `json:"before,omitempty"`
}

// Variant takes a share of the visitors that no rule takes, in proportion to its weight.
type Variant struct {
	Destination string `json:"destination"`
	Weight      int    `json:"weight"`
}

// Card is what a chat app or a social network shows of a link.
type Card struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	ImageURL    string `json:"imageUrl,omitempty"`
}

// The values of a link's queryMode, which says how a forwarded query meets the destination's own.
const (
	QueryAppend  = "append"
	QueryReplace = "replace" // a visitor's parameter takes the place of one with its name
)

// Behaviour is what a link does besides redirecting everyone to its destination, as its owner reads it.
type Behaviour struct {
	StartsAt  *time.Time `json:"startsAt,omitempty"`
	MaxVisits uint64     `json:"maxVisits,omitempty"`
	// VisitsLeft is nil if the link has no limit, or if its counter could not be read.
	VisitsLeft  *uint64   `json:"visitsLeft,omitempty"`
	FallbackURL string    `json:"fallbackUrl,omitempty"`
	Rules       []Rule    `json:"rules,omitempty"`
	Split       []Variant `json:"split,omitempty"`
	Card        Card      `json:"card,omitzero"`
	QueryMode   string    `json:"queryMode,omitempty"` // empty is QueryAppend
}

// Trial describes an imagined visit. Every field may be left out.
type Trial struct {
	UserAgent string `json:"userAgent,omitempty"`
	// System, Device and Browser override what UserAgent says.
	System   string   `json:"system,omitempty"`
	Device   string   `json:"device,omitempty"`
	Browser  string   `json:"browser,omitempty"`
	Language string   `json:"language,omitempty"` // as in Accept-Language
	Country  string   `json:"country,omitempty"`  // by default, that of Address
	Address  string   `json:"address,omitempty"`
	Query    string   `json:"query,omitempty"`
	Time     TimeText `json:"time,omitempty"`
	// Changes are applied to the link for this trial only.
	Changes Edit `json:"changes,omitzero"`
}

// TrialResult is what a visit would get.
type TrialResult struct {
	// Outcome is redirect, fallback, card, button, notStarted, expired, usedUp or blocked.
	Outcome     string `json:"outcome"`
	Destination string `json:"destination,omitempty"`
	// Rule or Variant is the index of the one that chose the destination.
	Rule          *int `json:"rule,omitempty"`
	Variant       *int `json:"variant,omitempty"`
	NeedsPassword bool `json:"needsPassword,omitempty"`
}

// Try says what a visit to a link would get. It counts no click and spends no visit.
func (c *Client) Try(ctx context.Context, slug string, trial Trial) (result TrialResult, err error) {
	err = c.Call(ctx, http.MethodPost, LinkPath(slug)+"/try", trial, &result)
	return result, err
}
