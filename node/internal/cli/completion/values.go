package completion

import (
	"context"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// choices are for the flags that have no enum tag, since a node checks them.
var choices = map[string]string{
	"role":            "viewer editor manager",
	"event":           "link.created link.updated link.deleted link.clicked link.viral",
	"redirect-status": "301 302 307 308",
	"query-mode":      "append replace",
	"interval":        "hour day week month",
	"where":           "referrer= source= medium= campaign= country= browser= system= device= destination=",
	"system":          "ios android windows macos linux chromeos",
	"device":          "mobile tablet desktop",
	"log-level":       "debug info warn error",
}

func (l *line) completeValue(ctx context.Context, value *kong.Value, kept, typed string) string {
	placeholder := strings.ToUpper(value.Name) // as the help shows an argument
	if value.Flag != nil {
		placeholder = value.Flag.PlaceHolder
	}
	switch {
	case strings.HasPrefix(placeholder, "FILE"):
		return files
	case strings.HasPrefix(placeholder, "DIR"):
		return directories
	}
	if comma := strings.LastIndex(typed, ","); comma >= 0 && value.Flag != nil && value.IsCumulative() {
		kept, typed = kept+typed[:comma+1], typed[comma+1:]
	}
	texts := strings.Fields(choices[value.Name])
	switch {
	case value.Enum != "":
		texts = slices.DeleteFunc(value.EnumSlice(), func(text string) bool { return text == "" })
	case value.IsBool():
		texts = []string{"true", "false"}
	case len(texts) == 0:
		return offer(kept, typed, l.askCluster(ctx, value, typed))
	}
	return offer(kept, typed, each(texts, func(text string) candidate { return candidate{text: text} }))
}

func each[T any](items []T, describe func(T) candidate) (candidates []candidate) {
	for _, item := range items {
		candidates = append(candidates, describe(item))
	}
	return candidates
}
