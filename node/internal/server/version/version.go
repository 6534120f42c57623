// Package version says which build this is. It imports nothing of this module.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// release is set by the linker's -X flag, for builds that have no Git history at hand.
var release string

// Build describes the running binary.
type Build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current names the build by its release, or else by the tag or commit that the go command recorded.
func Current() Build {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return Build{Version: cmp.Or(release, recorded, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
}
