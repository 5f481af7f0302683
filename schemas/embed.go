// Package schemas holds the JSON Schemas of the files that the bridge reads.
// Editors can use them too.
package schemas

import "embed"

// Files holds NAME.schema.json.
//
//go:embed *.schema.json
var Files embed.FS
