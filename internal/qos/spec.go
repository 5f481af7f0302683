package qos

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// MaxDepth bounds the history that a file or client may ask for.
const MaxDepth = 10000

const bestAvailable = "best_available"

// Spec is a `qos` object as plugins and clients write it. Policies that it
// leaves out keep the value of the profile that it is applied to. Specs are
// comparable, and the zero Spec changes nothing.
type Spec struct {
	reliability, durability, history string
	depth                            int
	deadline, lifespan               period
}

type period struct {
	set, best bool
	length    time.Duration
}

// Parse reads a `qos` object. A null, for it or for a policy, counts as absent.
func Parse(object []byte) (Spec, error) {
	var spec Spec
	if len(object) == 0 {
		return spec, nil
	}
	var policies map[string]json.RawMessage
	if json.Unmarshal(object, &policies) != nil {
		return spec, fmt.Errorf("qos: want an object, got %.40s", object)
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(policies)) {
		if string(policies[name]) == "null" {
			continue
		}
		if err := spec.set(name, policies[name]); err != nil {
			problems = append(problems, fmt.Sprintf("qos.%.40s: %v", name, err))
		}
	}
	if len(problems) > 0 {
		return Spec{}, errors.New(strings.Join(problems, "; "))
	}
	return spec, nil
}

func (s *Spec) set(policy string, value json.RawMessage) (err error) {
	switch policy {
	case "reliability":
		s.reliability, err = word(value, "reliable", "best_effort", bestAvailable)
	case "durability":
		s.durability, err = word(value, "volatile", "transient_local", bestAvailable)
	case "history":
		s.history, err = word(value, "keep_last", "keep_all")
	case "depth":
		var depth float64
		if json.Unmarshal(value, &depth) != nil || depth != math.Trunc(depth) || depth < 0 || depth > MaxDepth {
			return fmt.Errorf("want an integer from 0 to %d, got %.40s", MaxDepth, value)
		}
		s.depth = int(depth)
	case "deadline":
		s.deadline, err = parsePeriod(value, "infinite", bestAvailable)
	case "lifespan":
		s.lifespan, err = parsePeriod(value, "infinite")
	default:
		err = fmt.Errorf("unknown policy; use reliability, durability, history, depth, deadline or lifespan")
	}
	return err
}

func word(value json.RawMessage, allowed ...string) (string, error) {
	var text string
	if json.Unmarshal(value, &text) == nil && slices.Contains(allowed, strings.ToLower(text)) {
		return strings.ToLower(text), nil
	}
	return "", fmt.Errorf("want one of %s, got %.40s", strings.Join(allowed, ", "), value)
}

func parsePeriod(value json.RawMessage, words ...string) (period, error) {
	if text, err := word(value, words...); err == nil {
		return period{set: true, best: text == bestAvailable}, nil
	}
	var seconds float64
	err := json.Unmarshal(value, &seconds)
	if bytes.HasPrefix(value, []byte("{")) {
		var parts struct{ Secs, Sec, Nsecs, Nanosec float64 }
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&parts)
		seconds = parts.Secs + parts.Sec + (parts.Nsecs+parts.Nanosec)/1e9
	}
	if err != nil || seconds < 0 || seconds >= math.MaxInt32 {
		return period{}, fmt.Errorf("want seconds, {secs, nsecs} or %s, got %.40s", strings.Join(words, " or "), value)
	}
	return period{set: true, length: time.Duration(math.Round(seconds * 1e9))}, nil
}

// Offered is what an action publishes with.
func (s Spec) Offered(subscribers []Profile) Profile { return s.ForPublisher(Default(), subscribers) }

// Requested is what an action subscribes with. What is not declared matches any publisher.
func (s Spec) Requested(publishers []Profile) Profile {
	return s.ForSubscription(Profile{Depth: Default().Depth}, publishers)
}

// ForPublisher applies the spec to base. best_available settles on what every
// one of the given subscribers can match.
func (s Spec) ForPublisher(base Profile, subscribers []Profile) Profile {
	profile := s.apply(base)
	profile.Reliable = profile.Reliable || s.reliability == bestAvailable
	profile.TransientLocal = profile.TransientLocal || s.durability == bestAvailable
	for _, subscriber := range subscribers {
		if s.deadline.best && longer(profile.Deadline, subscriber.Deadline) {
			profile.Deadline = subscriber.Deadline
		}
	}
	return profile
}

// ForSubscription applies the spec to base. best_available settles on the most
// that every one of the given publishers offers.
func (s Spec) ForSubscription(base Profile, publishers []Profile) Profile {
	profile := s.apply(base)
	all := func(holds func(Profile) bool) bool {
		return len(publishers) > 0 && !slices.ContainsFunc(publishers, func(p Profile) bool { return !holds(p) })
	}
	if s.reliability == bestAvailable {
		profile.Reliable = all(func(p Profile) bool { return p.Reliable })
	}
	if s.durability == bestAvailable {
		profile.TransientLocal = all(func(p Profile) bool { return p.TransientLocal })
	}
	if s.deadline.best && all(func(p Profile) bool { return p.Deadline > 0 }) {
		for _, publisher := range publishers {
			profile.Deadline = max(profile.Deadline, publisher.Deadline)
		}
	}
	return profile
}

func (s Spec) apply(profile Profile) Profile {
	if s.reliability != "" {
		profile.Reliable = s.reliability == "reliable"
	}
	if s.durability != "" {
		profile.TransientLocal = s.durability == "transient_local"
	}
	if s.history != "" {
		profile.KeepAll = s.history == "keep_all"
	}
	if s.depth > 0 {
		profile.Depth = s.depth
	}
	if s.deadline.set {
		profile.Deadline = s.deadline.length
	}
	if s.lifespan.set {
		profile.Lifespan = s.lifespan.length
	}
	return profile
}
