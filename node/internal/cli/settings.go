package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type settingsCommand struct {
	Changes []string `arg:"" optional:"" name:"name=value" help:"Settings to change. NAME= gives one its default."`
	Connection
}

func (*settingsCommand) Help() string {
	return `With no argument it shows every setting. It needs the admin token. Example:

    slugring settings keepExpired=90d keepDeleted=forever`
}

// Run knows no setting by name, so that it also serves a node of a later release.
func (s *settingsCommand) Run(c *console) error {
	changes := map[string]*string{}
	for _, change := range s.Changes {
		name, value, ok := strings.Cut(change, "=")
		if !ok {
			return fmt.Errorf("%q has no value; write a change as keepExpired=90d", change)
		}
		if changes[name] = nil; value != "" {
			changes[name] = &value
		}
	}
	var settings map[string]json.RawMessage
	var err error
	if len(changes) == 0 {
		err = s.client().Call(c.ctx, http.MethodGet, "/api/v1/settings", nil, &settings)
	} else {
		err = s.client().Call(c.ctx, http.MethodPatch, "/api/v1/settings", changes, &settings)
	}
	if err != nil {
		return err
	}
	if s.JSON {
		return c.printJSON(settings)
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		rows = append(rows, []string{name, strings.Trim(string(settings[name]), `"`)})
	}
	return c.printTable(rows)
}
