// Package version says which build this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// Set with -ldflags "-X ..." by release builds.
var (
	Version string
	Commit  string
)

func init() {
	if info, ok := debug.ReadBuildInfo(); ok {
		Version = cmp.Or(Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				Commit = cmp.Or(Commit, setting.Value)
			}
		}
	}
	Version, Commit = cmp.Or(Version, "(devel)"), cmp.Or(Commit, "unknown")
}
