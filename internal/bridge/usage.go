package bridge

import "hri_bridge/internal/ros"

// showUsage puts on /metrics what would reveal a leak below Go.
func (b *Bridge) showUsage() error {
	b.Metrics.Gauge("native_heap_bytes", "Memory that the middleware has allocated.", ros.NativeHeapBytes)
	b.Metrics.Gauge("ros_endpoints", "The node's own writers and readers.", b.Node.OpenEndpoints)
	b.Metrics.Gauge("graph_endpoints", "Writers and readers in the whole graph.", b.Node.Graph().KnownEndpoints)
	return nil
}
