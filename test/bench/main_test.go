// Package bench measures the built program, with its DDS peer in another process.
//
// PEER=ws://127.0.0.1:PORT runs the rosbridge workloads against another server
// too, and compares. PEER_START, a shell command, starts that server afresh for
// each workload; without it the server must be running, on ROS_DOMAIN_ID.
package bench

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if os.Getenv(robotVariable) != "" {
		runRobot()
		return
	}
	os.Exit(m.Run())
}

// durations are measurements of one thing.
type durations []time.Duration

// at is a percentile, in microseconds.
func (d durations) at(percentile int) float64 {
	slices.Sort(d)
	return microseconds(d[max(len(d)*percentile/100-1, 0)])
}

func microseconds(duration time.Duration) float64 { return float64(duration.Nanoseconds()) / 1000 }

// target reports a ratio, and fails the benchmark if it is not within its bound.
func target(b *testing.B, unit string, ratio float64, relation string, bound float64) {
	b.Helper()
	b.ReportMetric(ratio, unit)
	if order := cmp.Compare(ratio, bound); relation == "<" && order > 0 || relation == ">" && order < 0 {
		b.Errorf("%s is %.2f, and the target is %s %g", unit, ratio, relation, bound)
	}
}

// figure reports a measurement. It is logged too, since a failed benchmark shows no metrics.
func figure(b *testing.B, value float64, unit string, of fmt.Stringer) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, fmt.Sprintf("%s-%s", of, unit))
	b.Cleanup(func() {
		if b.Failed() {
			b.Logf("%s: %.1f %s", of, value, unit)
		}
	})
}

// label names what a figure is of, when that is not a server.
type label string

func (l label) String() string { return string(l) }
