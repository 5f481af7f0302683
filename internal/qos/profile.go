// Package qos describes ROS 2 quality of service: profiles, how files and
// clients spell them, and why two of them do not match.
package qos

import (
	"fmt"
	"strings"
	"time"
)

// Liveliness says who asserts that a publisher is alive. Later values promise more.
type Liveliness uint8

// The kinds of liveliness.
const (
	Automatic Liveliness = iota
	ManualByParticipant
	ManualByTopic
)

func (l Liveliness) String() string {
	return [...]string{"automatic", "manual_by_participant", "manual_by_topic"}[l]
}

// Profile is the QoS of one endpoint. A zero duration means infinite.
type Profile struct {
	Reliable       bool
	TransientLocal bool
	KeepAll        bool
	Depth          int
	Deadline       time.Duration
	Lifespan       time.Duration
	Liveliness     Liveliness
	Lease          time.Duration
}

// Default is ROS 2's default profile, for topics and services alike.
func Default() Profile { return Profile{Reliable: true, Depth: 10} }

// Latched keeps the last depth messages for subscribers that come later.
func Latched(depth int) Profile {
	return Profile{Reliable: true, TransientLocal: true, Depth: depth}
}

// Reliability is the reliability policy in ROS 2's spelling.
func (p Profile) Reliability() string {
	if p.Reliable {
		return "reliable"
	}
	return "best_effort"
}

// Durability is the durability policy in ROS 2's spelling.
func (p Profile) Durability() string {
	if p.TransientLocal {
		return "transient_local"
	}
	return "volatile"
}

func (p Profile) String() string {
	parts := []string{p.Reliability(), p.Durability(), fmt.Sprintf("keep_last %d", p.Depth)}
	if p.KeepAll {
		parts[2] = "keep_all"
	}
	if p.Deadline > 0 {
		parts = append(parts, "deadline "+p.Deadline.String())
	}
	if p.Lifespan > 0 {
		parts = append(parts, "lifespan "+p.Lifespan.String())
	}
	return strings.Join(parts, ", ")
}
