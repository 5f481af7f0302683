// Package msgs holds the built-in interface definitions: the bridge's own, and
// the field lists of common ROS 2 Humble packages for machines without ROS.
package msgs

import "embed"

// Files is laid out as PACKAGE/KIND/NAME.KIND.
//
//go:embed */msg/*.msg */srv/*.srv */action/*.action
var Files embed.FS
