// Package examples holds the example files, so that the demo runs from an installed binary.
package examples

import "embed"

// Files holds every example. The patterns match files, since one that matched an empty folder would fail the build.
//
//go:embed */*.* */*/*.* */*/*/*.* */*/*/*/*.*
var Files embed.FS
