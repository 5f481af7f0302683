package safety

import (
	"maps"
	"slices"
	"sync"
	"time"

	"hri_bridge/internal/outcome"
)

// Driver is the sender behind a Lease. Its methods run with the topic locked.
type Driver interface {
	// Allowed says why it may not send now, or is nil.
	Allowed() error
	// Gained and Lost bracket the time for which it holds the topic. Lost has
	// no cause when the driver gave the topic up itself.
	Gained()
	Lost(cause error)
	// SendStop sends a zero velocity at once.
	SendStop(cause error)
}

// InFlight is a velocity that the robot may not have yet.
type InFlight interface {
	Arrived() bool
	// Withdraw stops resending it.
	Withdraw()
	// Channel is equal for those that arrive in the order sent.
	Channel() any
}

// Lease is one sender's claim on a velocity topic. The latest sender holds the
// topic, and only the holder's end stops the robot.
type Lease struct {
	Topic  string
	Driver Driver
	// Until, if set, is when the lease runs out.
	Until time.Time
	// Continuous says that a zero velocity does not give the topic up.
	Continuous bool
}

// Guard knows who holds each velocity topic. The zero value is ready.
//
// Lock order: a topic's mu, then whatever a Driver takes. The Guard's own mu is never held with either.
type Guard struct {
	mu     sync.Mutex
	topics map[string]*topic
}

type topic struct {
	mu       sync.Mutex
	holder   *Lease
	moving   bool
	expiry   *time.Timer
	inFlight []InFlight
	// stopAsked is when the latest stop was asked for. No earlier wish to move is granted.
	stopAsked time.Time
	stopCause error
}

var (
	errSuperseded = outcome.Errorf(outcome.Superseded, "a later velocity command took over")
	errExpired    = outcome.Errorf(outcome.Timeout, "the action's timeout passed with the robot still moving")
)

func (g *Guard) topic(name string) *topic {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.topics[name] == nil {
		if g.topics == nil {
			g.topics = make(map[string]*topic)
		}
		g.topics[name] = &topic{}
	}
	return g.topics[name]
}

// Drive lets send deliver a velocity that was asked for at the given time, and
// makes the lease the topic's holder.
func (g *Guard) Drive(lease *Lease, velocity Velocity, asked time.Time, send func() (InFlight, error)) error {
	t := g.topic(lease.Topic)
	t.mu.Lock()
	defer t.mu.Unlock()
	moves := !velocity.IsZero()
	if moves || lease.Continuous {
		if err := lease.Driver.Allowed(); err != nil {
			return err
		}
		if asked.Before(t.stopAsked) {
			return t.stopCause
		}
	}
	sent, err := send()
	if err != nil {
		return err
	}
	t.follow(sent, moves)
	if t.moving = moves; !moves && !lease.Continuous {
		t.noteStop(asked, errSuperseded)
		t.release(errSuperseded)
	} else if t.holder != lease {
		t.release(errSuperseded)
		t.holder = lease
		lease.Driver.Gained()
		if !lease.Until.IsZero() {
			t.expiry = time.AfterFunc(time.Until(lease.Until), func() { g.End(lease, errExpired) })
		}
	}
	return nil
}

// End ends a lease. If it holds its topic and the robot is moving, a zero is sent.
func (g *Guard) End(lease *Lease, cause error) {
	t := g.topic(lease.Topic)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holder == lease {
		t.stop(cause)
	}
}

// Revoke ends the leases that match.
func (g *Guard) Revoke(cause error, matches func(*Lease) bool) {
	g.each(func(_ string, t *topic) {
		if t.holder != nil && matches(t.holder) {
			t.stop(cause)
		}
	})
}

// Halt is Revoke that also drops every velocity asked for until now, on the
// named topics and on those whose lease matches. It returns the leases that sent a zero.
func (g *Guard) Halt(cause error, topics []string, matches func(*Lease) bool) (stopped []*Lease) {
	now := time.Now()
	g.each(func(name string, t *topic) {
		if !slices.Contains(topics, name) && (t.holder == nil || !matches(t.holder)) {
			return
		}
		if t.noteStop(now, cause); t.holder != nil && t.moving {
			stopped = append(stopped, t.holder)
		}
		t.stop(cause)
	})
	return stopped
}

func (g *Guard) each(visit func(string, *topic)) {
	g.mu.Lock()
	topics := maps.Clone(g.topics)
	g.mu.Unlock()
	for name, t := range topics {
		func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			visit(name, t)
		}()
	}
}

func (t *topic) noteStop(asked time.Time, cause error) {
	if asked.After(t.stopAsked) {
		t.stopAsked, t.stopCause = asked, cause
	}
}

func (t *topic) stop(cause error) {
	if t.holder != nil && t.moving {
		t.holder.Driver.SendStop(cause)
	}
	for _, earlier := range t.inFlight {
		if !earlier.Arrived() {
			earlier.Withdraw()
		}
	}
	t.inFlight, t.moving = nil, false
	t.release(cause)
}

func (t *topic) release(cause error) {
	if t.expiry != nil {
		t.expiry.Stop()
	}
	if t.holder != nil {
		t.holder.Driver.Lost(cause)
	}
	t.holder, t.expiry = nil, nil
}

// follow withdraws the earlier velocities that a resend could deliver after this one.
func (t *topic) follow(sent InFlight, moves bool) {
	t.inFlight = slices.DeleteFunc(t.inFlight, func(earlier InFlight) bool {
		if earlier.Arrived() {
			return true
		}
		if earlier.Channel() == sent.Channel() {
			return false
		}
		earlier.Withdraw()
		return true
	})
	if moves {
		t.inFlight = append(t.inFlight, sent)
	}
}
