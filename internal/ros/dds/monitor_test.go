package dds

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestOnlyOneThreadHasSlackTimers(t *testing.T) {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Fatal(err)
	}
	slack := 0
	for _, thread := range threads {
		nanoseconds, err := os.ReadFile("/proc/" + thread.Name() + "/timerslack_ns")
		if errors.Is(err, fs.ErrPermission) {
			t.Skip("reading another thread's slack takes CAP_SYS_NICE")
		} else if string(nanoseconds) == "1000000\n" {
			slack++
		}
	}
	if slack != 1 {
		t.Errorf("%d of %d threads have 1 ms of timer slack", slack, len(threads))
	}
}
