package execution

import (
	"context"
	"math"
	"time"

	"hri_bridge/internal/cdr"
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/safety"
	"hri_bridge/internal/sensing"
)

const (
	// A robot with a timeout of its own stops unless its velocity is repeated.
	repeatPeriod   = 100 * time.Millisecond
	controlPeriod  = 50 * time.Millisecond
	feedbackPeriod = 250 * time.Millisecond
	// A controller whose sensor is older than this is steering blind.
	staleOdometry = time.Second
	staleScan     = 750 * time.Millisecond
	// odometryPatience is how long a turn waits for advertised odometry before going by time.
	odometryPatience = 1500 * time.Millisecond
)

// course is what a controller wants next.
type course struct {
	// sample is the velocity to hold, or nil when the work is done.
	sample []byte
	hold   time.Duration
	// progress, if set, is fed back.
	progress any
}

// steer drives as next says until it is done, and stops the robot however that ends.
func (e *emitter) steer(next func(elapsed time.Duration) (course, error)) error {
	var unconfirmed []*sending
	var fedBack time.Duration
	for began := time.Now(); ; {
		now := time.Now()
		wanted, err := next(now.Sub(began))
		if err != nil {
			return e.abandon(err)
		}
		if wanted.sample == nil {
			break
		}
		s, _, err := e.emit(wanted.sample)
		if err != nil {
			return e.abandon(err)
		}
		unconfirmed = append(unconfirmed, s)
		if wanted.progress != nil && now.Sub(began) >= fedBack {
			e.feedback(wanted.progress)
			fedBack += feedbackPeriod
		}
		if e.event.Acknowledged.IsZero() {
			s.wait(e.ctx, wanted.hold)
		}
		for ; len(unconfirmed) > 0 && unconfirmed[0].Arrived(); unconfirmed = unconfirmed[1:] {
			if err := unconfirmed[0].tally(&e.event); err != nil && e.ctx.Err() == nil {
				return e.abandon(err)
			}
		}
		if err := e.sleepUntil(now.Add(wanted.hold)); err != nil {
			return e.abandon(err)
		}
	}
	if s := e.stop(nil); s != nil {
		return e.confirm(s, true)
	}
	return context.Cause(e.ctx)
}

func (a *action) takeWheel(typeName string) (*emitter, error) {
	plan, _, err := a.prepare(typeName)
	if err != nil {
		return nil, err
	}
	a.attend()
	return a.openEmitter(plan, true, false)
}

func (e *emitter) planar(forward, turn float64) []byte {
	return e.velocitySample(e.plan, safety.Planar(forward, turn))
}

// holdFor repeats one velocity for a time.
func (e *emitter) holdFor(duration time.Duration, sample func(*cdr.Plan) ([]byte, error)) error {
	first := true
	return e.steer(func(elapsed time.Duration) (course, error) {
		if elapsed >= duration && !first {
			return course{}, nil
		}
		first = false
		velocity, err := sample(e.plan)
		return course{velocity, min(repeatPeriod, duration-elapsed), map[string]float64{
			"elapsed": elapsed.Seconds(), "duration": duration.Seconds(),
		}}, err
	})
}

func (a *action) drive(command mapping.Drive) error {
	if _, _, err := a.prepare(command.Type, mapping.Step{Payload: command.Payload}); err != nil {
		return err
	}
	e, err := a.takeWheel(command.Type)
	if err != nil {
		return err
	}
	return e.holdFor(command.Duration, func(plan *cdr.Plan) ([]byte, error) { return a.encode(plan, command.Payload) })
}

func (a *action) rotate(command mapping.Rotate) error {
	e, err := a.takeWheel(command.Type)
	if err != nil {
		return err
	}
	rate := e.driver.limits.Bound(safety.Planar(0, command.Rate)).Angular[2]
	odometry, pose, err := a.findOdometry(command.Odometry)
	if err != nil {
		return err
	}
	if odometry == nil {
		if err := a.returns(map[string]any{"method": "time"}); err != nil {
			return err
		}
		duration := time.Duration(math.Abs(command.Angle) / rate * float64(time.Second))
		turn := math.Copysign(min(rate, math.Abs(command.Angle)*math.MaxInt32), command.Angle)
		return e.holdFor(duration, func(*cdr.Plan) ([]byte, error) { return e.planar(0, turn), nil })
	}
	turning := sensing.NewTurn(command.Angle, rate, pose.Yaw)
	err = e.steer(func(time.Duration) (course, error) {
		if err := odometry.eachNew(staleOdometry, func(pose sensing.Odometry) { turning.Observe(pose.Yaw) }); err != nil {
			return course{}, err
		}
		turn, done := turning.Rate()
		if done {
			return course{}, nil
		}
		return course{e.planar(0, turn), controlPeriod, map[string]float64{"turned": turning.Turned(), "angle": command.Angle}}, nil
	})
	_ = a.returns(map[string]any{"method": "odometry", "turned": turning.Turned()}) // Its numbers are finite.
	return err
}

// findOdometry returns no sensor when the robot has none that works.
func (a *action) findOdometry(topic string) (*sensor[sensing.Odometry], sensing.Odometry, error) {
	want := a.wantTopic(topic, mapping.OdometryType, false)
	if len(a.checker.Peers(want).OfType(mapping.OdometryType)) == 0 {
		return nil, sensing.Odometry{}, nil
	}
	odometry, err := listen(a.run, want, only(mapping.OdometryType, sensing.ReadOdometry))
	if err != nil {
		return nil, sensing.Odometry{}, err
	}
	ctx, cancel := context.WithTimeout(a.ctx, odometryPatience)
	defer cancel()
	pose, err := odometry.next(ctx)
	if err != nil {
		a.warn("no odometry came on %s, so the turn was timed", want.Name)
		return nil, pose, context.Cause(a.ctx)
	}
	return odometry, pose, nil
}

func (a *action) followWall(command mapping.FollowWall) error {
	e, err := a.takeWheel(command.Type)
	if err != nil {
		return err
	}
	lidar, err := listen(a.run, a.wantTopic(command.Scan, mapping.ScanType, false), only(mapping.ScanType, sensing.ReadScan))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(a.ctx, 3*staleScan, outcome.Errorf(outcome.StaleSensor, "it is not safe to drive"))
	defer cancel()
	scan, err := lidar.next(ctx)
	if err != nil {
		return err
	}
	follower := sensing.WallFollower{
		Side: command.Side, Distance: command.Distance, Speed: command.Speed, TurnRate: command.TurnRate, HalfWidth: command.HalfWidth,
	}
	return e.steer(func(elapsed time.Duration) (course, error) {
		if elapsed >= command.Duration {
			return course{}, nil
		}
		if err := lidar.eachNew(staleScan, func(newer sensing.Scan) { scan = newer }); err != nil {
			return course{}, err
		}
		steering, err := follower.Steer(scan)
		if err != nil {
			return course{}, err
		}
		progress := map[string]float64{"elapsed": elapsed.Seconds(), "distance": steering.Distance}
		return course{e.planar(steering.Forward, steering.Turn), min(controlPeriod, command.Duration-elapsed), progress}, a.returns(progress)
	})
}
