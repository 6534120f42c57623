// Package settings is what an admin sets once for the whole cluster. It imports collection and duration.
package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

// Values is every setting. A field's JSON name is the setting's, and its type checks its value.
type Values struct {
	// KeepExpired and KeepDeleted are how long an expired and a deleted link stay before they are purged.
	KeepExpired duration.Limit `json:"keepExpired"`
	KeepDeleted duration.Limit `json:"keepDeleted"`
	// KeepAudit is how long the audit list keeps an entry that is made now.
	KeepAudit duration.Limit `json:"keepAudit"`
	// SessionLifetime is how long a sign-in that is made now lasts.
	SessionLifetime duration.Limit `json:"sessionLifetime"`
	// SSODomains may use single sign-on. If it is empty, the provider decides, unless anybody can join that.
	SSODomains Domains `json:"ssoDomains"`
	// SSOAdminGroup is the provider's group whose members are admins.
	SSOAdminGroup string `json:"ssoAdminGroup"`
}

var defaults = Values{
	KeepExpired:     duration.Forever,
	KeepDeleted:     duration.Limit(30 * duration.Day),
	KeepAudit:       duration.Limit(365 * duration.Day),
	SessionLifetime: duration.Limit(14 * duration.Day),
}

// check refuses what a field's type allows and its setting does not.
func (v Values) check() error {
	// Browsers keep no cookie for longer than 400 days.
	if lifetime := time.Duration(v.SessionLifetime); lifetime < time.Minute || lifetime > 400*duration.Day {
		return refusal.InField("sessionLifetime", refusal.BadInput("sessionLifetime is from 1m to 400d"))
	}
	if group := v.SSOAdminGroup; len(group) > 256 || group != strings.TrimSpace(group) || strings.ContainsFunc(group, unicode.IsControl) {
		return refusal.InField("ssoAdminGroup", refusal.BadInput("ssoAdminGroup is up to 256 bytes of text, with no space at either end"))
	}
	return nil
}

// Changes holds JSON values by a setting's name. null stands for the default.
type Changes map[string]json.RawMessage

// One record holds the settings that were changed, so that the others follow a release's defaults.
const recordName = "cluster"

type record struct {
	Changed Changes `json:"changed"`
}

// Settings is the cluster's settings.
type Settings struct {
	cluster *kv.Store
	records *collection.Collection[record]
	values  *collection.Derived[Values]
}

// Open returns the settings as this node last saw them.
func Open(cluster *kv.Store, registry *collection.Registry) (*Settings, error) {
	records, err := collection.Open[record](registry, store.Settings, 1)
	if err != nil {
		return nil, err
	}
	values := collection.Derive(records, func(iter.Seq2[string, *record]) Values { return records.Get(recordName).values() })
	return &Settings{cluster, records, values}, nil
}

// Get returns this node's copy, however old. It reads only memory.
func (s *Settings) Get() Values { return s.values.Get() }

// Newest returns the settings with every change that was acknowledged before the call. A step that destroys data goes by it.
func (s *Settings) Newest(ctx context.Context) (Values, error) {
	newest, err := s.records.Newest(ctx, recordName)
	return newest.values(), err
}

// Change makes all of the changes or none, and returns the settings.
func (s *Settings) Change(ctx context.Context, changes Changes) (Values, error) {
	if len(changes) == 0 {
		return Values{}, refusal.BadInput("name a setting to change: %s", strings.Join(names(), ", "))
	}
	trial := defaults
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if err := trial.set(name, changes[name]); err != nil {
			return Values{}, refusal.InField(name, err)
		}
	}
	if err := trial.check(); err != nil {
		return Values{}, err
	}
	if err := store.RequireLevel(s.cluster, store.Settings.Level, "changing a setting"); err != nil {
		return Values{}, err
	}
	changed, err := s.records.Update(ctx, recordName, func(r *record, _ bool) error {
		if r.Changed == nil {
			r.Changed = Changes{}
		}
		maps.Copy(r.Changed, changes)
		maps.DeleteFunc(r.Changed, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
		return nil
	})
	return changed.values(), err
}

func (r *record) values() Values {
	values := defaults
	if r != nil {
		for name, value := range r.Changed {
			_ = values.set(name, value) // Change has checked it, so only a later release's setting fails
		}
	}
	return values
}

func (v *Values) set(name string, value json.RawMessage) error {
	if !slices.Contains(names(), name) {
		return refusal.BadInput("there is no setting %s; there are %s", refusal.Quoted(name), strings.Join(names(), ", "))
	}
	err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, value), v)
	switch {
	case err == nil:
		return nil
	case refusal.Of(err) != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return refusal.BadInput("%s cannot be %s; its default is %s", name, refusal.Quoted(string(value)), defaults.byName()[name])
}

func (v Values) byName() (fields Changes) {
	encoded, _ := json.Marshal(v) // no field can fail
	_ = json.Unmarshal(encoded, &fields)
	return fields
}

func names() []string { return slices.Sorted(maps.Keys(defaults.byName())) }
