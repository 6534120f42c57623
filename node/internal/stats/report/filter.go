package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// Filter keeps to the clicks that have some values, one for a list at most. All visits pass the zero Filter.
type Filter struct {
	conditions []func(traits []byte) bool
	key        string // the same for filters that are
}

// ParseFilter reads the parameters referrer, source, medium, campaign, country, browser, system, device and destination.
func ParseFilter(parameter func(name string) string) (filter Filter, _ error) {
	for i := range lists {
		l := &lists[i]
		wanted := strings.TrimSpace(parameter(l.parameter))
		if wanted == "" {
			continue
		}
		if strings.EqualFold(wanted, client.NameOther) {
			return Filter{}, refusal.BadInput("%s is %s, which stands for many values; filter by one of them", l.parameter, client.NameOther)
		}
		filter.conditions = append(filter.conditions, l.condition(wanted))
		filter.key += fmt.Sprintf("%s=%q", l.parameter, wanted)
	}
	return filter, nil
}

func (l *list) condition(wanted string) func(traits []byte) bool {
	matches := func(value []byte) bool { return strings.EqualFold(l.name(value), wanted) }
	switch l.dimension {
	case visitor.Destination:
		id := visitor.IdentifyDestination([]byte(wanted))
		matches = func(value []byte) bool { return bytes.Equal(value, id[:]) }
	case visitor.Referrer, visitor.Source, visitor.Medium, visitor.Campaign:
		stored := visitor.StoredValue(l.dimension, wanted)
		matches = func(value []byte) bool { return len(value) > 0 && bytes.Equal(value, stored) }
	}
	wantsAbsent := strings.EqualFold(wanted, l.absent)
	return func(traits []byte) bool {
		if trait := visitor.Find(traits, l.dimension); trait != nil {
			return matches(trait.Value())
		}
		return wantsAbsent
	}
}

// IsZero reports whether all visits pass.
func (f Filter) IsZero() bool { return len(f.conditions) == 0 }

func (f Filter) passes() clicks.Filter {
	if f.IsZero() {
		return nil
	}
	return func(traits []byte) bool {
		for _, holds := range f.conditions {
			if !holds(traits) {
				return false
			}
		}
		return true
	}
}
