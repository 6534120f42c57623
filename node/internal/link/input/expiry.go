package input

import (
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Expiry reads a link's expiry, which may have passed. Nothing and "never" are the zero time.
func Expiry(given string) (time.Time, error) {
	if text := strings.TrimSpace(given); text == "" || strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	moment, err := Time(given)
	if err != nil {
		err = fmt.Errorf("expiresAt: %w", err)
	} else if moment.IsZero() { // stored, it would mean never
		err = PastExpiry(moment)
	}
	return moment.Truncate(time.Microsecond), refusal.InField("expiresAt", err)
}

// PastExpiry refuses an expiry that has passed.
func PastExpiry(moment time.Time) error {
	text := moment.Format(time.RFC3339)
	return refuse(code.ExpiryPast, "the expiry %s is in the past", text).About(text)
}
