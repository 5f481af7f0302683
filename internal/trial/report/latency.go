package report

import (
	"math"
	"slices"
	"strconv"
	"time"

	"hri_bridge/internal/trial"
)

const (
	latencyHeight = 150.0
	maxActions    = 100
	// shortest is the least latency that the chart tells apart, in milliseconds.
	shortest = 0.01
)

// latencies are the times from receipt to acknowledgement, by action and over time.
type latencies struct {
	timeScale
	Actions []*actionLatency
	All     actionLatency
	Dots    []dot
	Levels  []tick

	named map[string]*actionLatency
	// slowest is the longest latency at each place on the time axis.
	slowest map[float64]float64
}

type actionLatency struct {
	Name             string
	Commands, Failed int
	// Acknowledged holds milliseconds, which finish sorts.
	Acknowledged []float64
}

type dot struct{ X, Y, MS float64 }

func newLatencies(scale timeScale) *latencies {
	return &latencies{
		timeScale: scale, All: actionLatency{Name: "All commands"},
		named: make(map[string]*actionLatency), slowest: make(map[float64]float64),
	}
}

func (l *latencies) add(event *trial.Event) {
	if event.Kind != trial.Command || event.DryRun {
		return
	}
	name := nameOf(event)
	if l.named[name] == nil && len(l.Actions) >= maxActions {
		name = otherActions
	}
	if l.named[name] == nil {
		l.named[name] = &actionLatency{Name: name}
		l.Actions = append(l.Actions, l.named[name])
	}
	span, acknowledged := event.Latency()
	ms := float64(span) / float64(time.Millisecond)
	for _, action := range []*actionLatency{l.named[name], &l.All} {
		action.Commands++
		if event.Failed() {
			action.Failed++
		}
		if acknowledged {
			action.Acknowledged = append(action.Acknowledged, ms)
		}
	}
	if x := l.x(event.ReceivedAt); acknowledged {
		l.slowest[x] = max(l.slowest[x], ms, shortest)
	}
}

// finish sorts the latencies, and lays the chart out on a scale of powers of ten.
func (l *latencies) finish() {
	for _, action := range append(l.Actions, &l.All) {
		slices.Sort(action.Acknowledged)
	}
	if len(l.slowest) == 0 {
		return
	}
	low := math.Floor(math.Log10(max(l.All.Percentile(0), shortest)))
	high := max(low+1, math.Ceil(math.Log10(max(l.All.Percentile(100), shortest))))
	y := func(power float64) float64 { return tenth(latencyHeight * (high - power) / (high - low)) }
	for power := low; power <= high; power++ {
		l.Levels = append(l.Levels, tick{y(power), strconv.FormatFloat(math.Pow(10, power), 'f', max(0, -int(power)), 64)})
	}
	for x := plotLeft; x <= plotLeft+plotWidth; x++ {
		if ms, found := l.slowest[x]; found {
			l.Dots = append(l.Dots, dot{x, y(math.Log10(ms)), ms})
		}
	}
}

// Percentile interpolates as R and pandas do, so that the report agrees with an analysis of the export.
func (a actionLatency) Percentile(percent int) float64 {
	rank := float64((len(a.Acknowledged)-1)*percent) / 100
	below, above := a.Acknowledged[int(rank)], a.Acknowledged[int(math.Ceil(rank))]
	return below + (above-below)*(rank-math.Floor(rank))
}
