package route

import (
	_ "embed"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

//go:embed openapi.yaml
var baseOpenAPI string

func (t *Table) addOpenAPI() {
	document := sync.OnceValues(t.openAPI)
	t.Add(baseOpenAPI, Route{
		Method: http.MethodGet, Path: "/openapi.json", Access: Public, BeforeJoin: true,
		Handle: func(r *Request) error {
			body, err := document()
			if err != nil {
				return err
			}
			return r.Send(http.StatusOK, "application/json", body)
		},
	})
}

func (t *Table) openAPI() ([]byte, error) {
	document := map[string]any{}
	for _, text := range t.fragments {
		var fragment map[string]any
		if err := yaml.Unmarshal([]byte(text), &fragment); err != nil {
			return nil, fmt.Errorf("read an OpenAPI fragment: %w", err)
		}
		merge(document, fragment)
	}
	for _, route := range t.routes {
		if !route.Undocumented {
			operation := map[string]any{strings.ToLower(route.Method): map[string]any{"x-access": route.Access.String()}}
			merge(document, map[string]any{"paths": map[string]any{route.Path: operation}})
		}
	}
	return EncodeJSON(document), nil
}

func merge(into, from map[string]any) {
	for name, value := range from {
		held, heldIsMap := into[name].(map[string]any)
		if added, ok := value.(map[string]any); ok && heldIsMap {
			merge(held, added)
		} else {
			into[name] = value
		}
	}
}
