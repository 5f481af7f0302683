// Package examples holds the example files, so that the demo runs from an installed binary.
package examples

import "embed"

// Files holds this folder.
//
//go:embed *
var Files embed.FS
