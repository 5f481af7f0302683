package execution

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"hri_bridge/internal/cdr"
	"hri_bridge/internal/cdr/wire"
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/safety"
)

// twistSize is the six numbers that end both forms of a velocity.
const twistSize = 6 * 8

// driver sends velocities through the safety guard, and stops the robot when the guard says so.
type driver struct {
	lease  safety.Lease
	client *Client
	outlet *outlet
	limits safety.Limits
	// study, robot and op say whose it is.
	study, robot, op string
	// leased is false if the velocity may outlast its sender.
	leased bool
	// run, if set, is the command that it drives for.
	run *run
	// stop is the last zero that the guard had it send.
	stop atomic.Pointer[sending]
}

func driverOf(lease *safety.Lease) *driver { return lease.Driver.(*driver) }

func (r *run) newDriver(through *outlet, continuous bool) *driver {
	d := &driver{
		client: r.client, outlet: through, limits: r.study.LimitsOn(r.conf.Node.Scope(), through.conf.Topic),
		study: r.event.Study, robot: r.event.Robot, op: r.event.Op, leased: true, run: r,
	}
	d.lease = safety.Lease{Topic: through.conf.Topic, Driver: d, Until: r.deadline, Continuous: continuous}
	return d
}

// Allowed is asked under the topic's lock, so that no velocity slips out after a stop.
func (d *driver) Allowed() error {
	engine := d.client.engine
	if err := context.Cause(engine.closing); err != nil {
		return err
	}
	if d.run != nil {
		return cmp.Or(context.Cause(d.run.presence), d.run.allowed())
	}
	if err := context.Cause(d.client.presence.Load()); err != nil && d.leased {
		return err
	}
	return engine.conf.Latch.Check(d.study, d.robot, d.lease.Topic)
}

// Gained keeps the publishers open for the stop.
func (d *driver) Gained() { d.outlet.retain() }

// Lost ends a run that would otherwise go on steering.
func (d *driver) Lost(cause error) {
	if d.lease.Continuous && cause != nil {
		d.run.cancel(cause)
	}
	d.outlet.release()
}

// SendStop sends a zero, and reports it unless it is a run's own ending.
func (d *driver) SendStop(cause error) {
	engine := d.client.engine
	event := &outcome.Event{Kind: outcome.Stop, Study: d.study, Client: d.client.caller.Name, Op: d.op, Robot: d.robot, Received: time.Now()}
	s, err := d.outlet.send(stopPatience, func(plan *cdr.Plan) []byte { return engine.velocitySample(plan, safety.Velocity{}) })
	event.Result = outcome.ResultOf(nil, err)
	if err == nil {
		d.stop.Store(s)
		event.Result.Sent = s.sent
		_ = s.tally(event) // Acknowledgements are not waited for under the topic's lock.
	}
	if cause != nil {
		event.Action = string(outcome.ErrorOf(cause).Code)
		event.Result.Warnings = []string{cause.Error()}
		engine.report(event)
	}
}

// send sends a serialized velocity, within the limits, and returns the velocity that went.
func (d *driver) send(plan *cdr.Plan, sample []byte, asked time.Time) (s *sending, bounded safety.Velocity, err error) {
	engine := d.client.engine
	velocity := velocityOf(sample)
	if err := velocity.Check(); err != nil {
		return nil, bounded, err
	}
	patience := ackPatience
	if bounded = d.limits.Bound(velocity); bounded.IsZero() {
		patience = stopPatience
	} else if bounded != velocity {
		sample = withVelocity(sample, bounded)
	}
	err = engine.guard.Drive(&d.lease, bounded, asked, func() (safety.InFlight, error) {
		s, err = d.outlet.send(patience, func(form *cdr.Plan) []byte {
			if form == plan {
				return sample
			}
			return engine.velocitySample(form, bounded)
		})
		return s, err
	})
	return s, bounded, err
}

// velocityOf reads a Twist or TwistStamped that this program encoded.
func velocityOf(sample []byte) (velocity safety.Velocity) {
	from := wire.NewReader(slices.Concat(sample[:4], sample[len(sample)-twistSize:]))
	for _, vector := range []*[3]float64{&velocity.Linear, &velocity.Angular} {
		for axis := range vector {
			vector[axis] = from.Float(8)
		}
	}
	return velocity
}

func withVelocity(sample []byte, velocity safety.Velocity) []byte {
	to := wire.Writer{Sample: slices.Clone(sample[:len(sample)-twistSize])}
	writeVelocity(&to, velocity)
	return to.Sample
}

func writeVelocity(to *wire.Writer, velocity safety.Velocity) {
	for _, vector := range [][3]float64{velocity.Linear, velocity.Angular} {
		for _, value := range vector {
			to.Float(8, value)
		}
	}
}

func (e *Engine) velocitySample(plan *cdr.Plan, velocity safety.Velocity) []byte {
	to := wire.NewWriter(2 * twistSize)
	if plan.Name() == mapping.TwistStampedType {
		to.Time(e.conf.Node.Now())
		to.Text("")
	}
	writeVelocity(&to, velocity)
	return to.Sample
}
