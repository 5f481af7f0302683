package sim_test

import (
	"syscall"
	"testing"
	"time"

	"hri_bridge/internal/ros"
	"hri_bridge/internal/sim"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCPUShare drives the example robot in circles. The share is the whole process's, so it includes the subscriber's.
func BenchmarkCPUShare(b *testing.B) {
	const target = 10
	for name, heard := range map[string]bool{"subscribers=none": false, "subscribers=all": true} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "/", sim.Conf{})
			r.publisher("cmd_vel", twistType)(`{"linear": {"x": 0.2}, "angular": {"z": 0.5}}`)
			for _, topic := range []string{"/odom", "/tf", "/joint_states", "/battery_state", "/imu", "/scan", "/camera/image_raw", "/camera/camera_info"} {
				if publishers := r.publishersOf(topic); heard {
					r.watch(topic, publishers[0].Type).newest()
				}
			}
			before := cpuTime()
			for b.Loop() {
				time.Sleep(5 * time.Second)
			}
			share := 100 * float64(cpuTime()-before) / float64(b.Elapsed())
			if b.ReportMetric(share, "%core"); share > target {
				b.Errorf("the robot takes %.1f%% of a core, over the target of %d%%", share, target)
			}
		})
	}
}

func (r *rig) publishersOf(topic string) (found ros.Endpoints) {
	r.check(r.peer.Graph().Changed().Until(r.Context(), func() bool {
		found = r.peer.Graph().Publishers(topic)
		return len(found) > 0
	}))
	return found
}
