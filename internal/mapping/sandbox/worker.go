package sandbox

import (
	"encoding/json"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// workerName is a worker's first argument, and what ps shows.
	workerName = "hri_bridge-scripts"
	// exitOutOfMemory is also what Go's runtime exits with when an allocation or its stack is too large.
	exitOutOfMemory = 2
)

// Taking over here makes a worker of any executable that can run scripts, tests included.
func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		serve()
		os.Exit(0)
	}
}

// serve returns when the parent has gone, even in the middle of a job.
func serve() {
	debug.SetMemoryLimit(maxMemory / 2) // Garbage is collected before it can count.
	debug.SetMaxStack(maxMemory / 4)
	jobs, done := make(chan job), make(chan struct{})
	go func() {
		for decoder := json.NewDecoder(os.Stdin); ; {
			var next job
			if decoder.Decode(&next) != nil {
				close(done)
				return
			}
			jobs <- next
		}
	}()
	go func() {
		encoder := json.NewEncoder(os.Stdout)
		for next := range jobs {
			stopWatching := watchMemory()
			answer := perform(next)
			stopWatching()
			_ = encoder.Encode(answer) // Without a parent, the input ends too.
		}
	}()
	<-done
}

// watchMemory ends the process if the heap outgrows its limit. Go has no way to be told, so it is sampled.
func watchMemory() (stop func()) {
	const period = 5 * time.Millisecond
	ticker, stopped := time.NewTicker(period), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
					os.Exit(exitOutOfMemory) //nolint:gocritic // The ticker ends with the process.
				}
			}
		}
	}()
	return func() { close(stopped) }
}
