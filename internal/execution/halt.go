package execution

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"hri_bridge/internal/access"
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/qos"
	"hri_bridge/internal/readiness"
	"hri_bridge/internal/safety"
	"hri_bridge/internal/study"
)

// halt is the run of a halt or an e-stop.
type halt struct {
	*run
	scope safety.Scope
	// bases are the velocity topics of the robots in scope, whether or not the bridge is driving them.
	bases []mapping.Need
}

func (c *Client) newHalt(op, robot string, needs access.Role) (*halt, error) {
	h := &halt{run: c.newRun(op, "", nil)}
	h.exempt, h.event.Robot = true, robot
	if err := c.caller.Require(needs, op); err != nil {
		return h, err
	}
	// A stop is never refused for its spelling: in doubt, it covers more.
	studies := c.engine.conf.Catalog().All()
	current, err := c.Study()
	if err == nil && (current.Name != "" || robot != "") {
		studies, h.scope.Study = []*study.Study{current}, current.Name
	}
	if err == nil && robot != "" {
		if _, err = current.Robot(robot); err == nil {
			h.scope.Robot = robot
		}
	}
	if err != nil && needs == access.Admin && robot != "" {
		return h, err
	} else if err != nil && robot != "" {
		h.warn("%v, so every robot was stopped", err)
	}
	for _, one := range studies {
		for _, robot := range one.Robots {
			if h.scope.Robot == "" || h.scope.Robot == robot.Name {
				h.include(one.Commands(h.conf.Node.Scope(), robot))
			}
		}
	}
	return h, nil
}

func (h *halt) include(commands []mapping.Need) {
	for _, need := range commands {
		if slices.Contains(h.scope.Names, need.Name) {
			continue
		}
		if h.scope.Names = append(h.scope.Names, need.Name); mapping.IsVelocity(need.Type) {
			h.bases = append(h.bases, need)
		}
	}
}

// Halt stops a robot or, if none is named, the client's whole study. Every
// zero that needs no discovery has left when it returns.
func (c *Client) Halt(robot string, done func(outcome.Result)) {
	h, err := c.newHalt("hri_halt", robot, access.Wizard)
	h.stopAll(err, done, func() error { return nil })
}

// Estop is Halt that also refuses commands until it is cleared.
func (c *Client) Estop(robot string, done func(outcome.Result)) {
	h, err := c.newHalt("hri_estop", robot, access.Wizard)
	if err == nil {
		h.conf.Latch.Set(safety.Estop{Scope: h.scope, By: c.caller.Name, At: time.Now()})
	}
	h.stopAll(err, done, h.saveLatch)
}

// ClearEstop lifts the e-stops of a robot or, if none is named, every one that holds the client's study.
func (c *Client) ClearEstop(robot string, done func(outcome.Result)) {
	h, err := c.newHalt("hri_estop_clear", robot, access.Admin)
	if err == nil {
		h.conf.Latch.Clear(h.scope)
	}
	h.start(err, Replies{Done: done}, func() error {
		return cmp.Or(h.saveLatch(), h.conf.Latch.Check(h.scope.Study, h.scope.Robot, ""))
	})
}

func (h *halt) saveLatch() error { return outcome.Coded(outcome.NotSaved, h.conf.Latch.Save()) }

func (h *halt) stopAll(refusal error, done func(outcome.Result), then func() error) {
	if refusal != nil {
		h.start(refusal, Replies{Done: done}, nil)
		return
	}
	cause := outcome.Errorf(outcome.Halted, "%s halted the robot", h.client.caller.Name)
	inScope := func(lease *safety.Lease) bool {
		return h.scope.Covers(driverOf(lease).study, driverOf(lease).robot, lease.Topic)
	}
	stopped := h.guard.Halt(cause, h.scope.Names, inScope)
	h.mu.Lock()
	h.halted[h.scope.Study] = h.event.Received
	h.mu.Unlock()
	canceled := h.cancelRuns(cause, func(r *run) bool {
		return !r.exempt && r.name != "" && h.scope.Covers(r.event.Study, r.event.Robot, r.name)
	})
	// A first velocity may have left between the two steps above.
	stopped = append(stopped, h.guard.Halt(cause, h.scope.Names, inScope)...)

	var zeros []*sending
	for _, lease := range stopped {
		h.bases = slices.DeleteFunc(h.bases, func(base mapping.Need) bool { return base.Name == lease.Topic })
		if s := driverOf(lease).stop.Load(); s != nil {
			zeros = append(zeros, s)
		}
	}
	turns := make([]*turn, len(h.bases))
	for i, base := range h.bases {
		turns[i] = h.client.lanes.take(base.Name)
		h.afterwards(turns[i].pass)
	}
	h.start(nil, Replies{Done: done}, func() error {
		var failures []error
		for i, base := range h.bases {
			s, err := h.stopIdle(base, turns[i])
			if failures = append(failures, err); s != nil {
				zeros = append(zeros, s)
			}
		}
		failures = append(failures, then(), h.confirmAll(zeros), h.returns(map[string]int{"canceled": canceled}))
		return errors.Join(failures...)
	})
}

// stopIdle sends a zero to a robot that something else may have set moving.
func (h *halt) stopIdle(base mapping.Need, turn *turn) (*sending, error) {
	defer turn.pass()
	if err := cmp.Or(turn.wait(h.ctx), h.sleepUntil(h.awake)); err != nil {
		return nil, err
	}
	want := readiness.Want{Need: base, Written: base.Name}
	if usable, _ := readiness.Usable(want, h.checker.Peers(want)); len(usable) < len(h.checker.Peers(want)) {
		want.QoS = qos.BestAvailable()
	}
	if usable, _ := readiness.Usable(want, h.checker.Peers(want)); len(usable) == 0 {
		h.warn("nobody listens on %s", base.Name)
		return nil, nil
	}
	through, err := h.connect(want)
	if err == nil {
		err = through.settle(h.ctx)
	}
	if err != nil {
		return nil, err
	}
	d := &driver{client: h.client, outlet: through}
	d.lease = safety.Lease{Topic: base.Name, Driver: d}
	plan := through.currentForms()[0].plan
	s, _, err := d.send(plan, h.velocitySample(plan, safety.Velocity{}), h.event.Received)
	return s, err
}

func (h *halt) confirmAll(zeros []*sending) error {
	var failures []error
	var subscribers, acknowledged int
	for _, s := range zeros {
		h.note(s.sent...)
		if err := h.confirm(s, true); err != nil && outcome.ErrorOf(err).Code == outcome.NoSubscriber {
			h.warn("%v", err)
		} else {
			failures = append(failures, err)
		}
		subscribers, acknowledged = subscribers+h.event.Result.Subscribers, acknowledged+h.event.Result.Acknowledged
	}
	h.event.Result.Subscribers, h.event.Result.Acknowledged = subscribers, acknowledged
	return errors.Join(failures...)
}
