// Package door puts a manager's services and topics into the graph, under one
// prefix and with the project's own types. The first failure is kept for Err,
// so that a whole API reads as a list.
package door

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"sync"

	"go.uber.org/zap"

	"hri_bridge/internal/access"
	"hri_bridge/internal/cdr"
	"hri_bridge/internal/hosted"
	"hri_bridge/internal/qos"
	"hri_bridge/internal/ros"
	"hri_bridge/internal/ros/names"
	"hri_bridge/internal/syncx"
)

// Door is one API. Its services close with their host.
type Door struct {
	host       *hosted.Host
	prefix     string
	err        error
	closing    context.Context
	close      context.CancelFunc
	work       sync.WaitGroup
	publishers syncx.Closers
}

// New starts an API whose names begin with a prefix, which the node resolves.
func New(host *hosted.Host, prefix string) *Door {
	d := &Door{host: host, prefix: prefix}
	d.closing, d.close = context.WithCancel(context.Background())
	return d
}

// Err is the first failure. Close is needed either way.
func (d *Door) Err() error { return d.err }

// Close takes the topics out of the graph.
func (d *Door) Close() {
	d.close()
	d.work.Wait()
	d.publishers.Close()
}

// Go runs work, whose context ends at Close.
func (d *Door) Go(work func(context.Context)) { d.work.Go(func() { work(d.closing) }) }

func fullName(category, typeName string) string {
	if strings.Contains(typeName, "/") {
		return typeName
	}
	return "hri_bridge/" + category + "/" + typeName
}

// Fallible adds a service whose calls can fail or take long.
func Fallible[Request, Response any](d *Door, name, typeName string, needs access.Role,
	handle func(context.Context, access.Caller, Request) (Response, error)) {
	d.err = cmp.Or(d.err, hosted.Serve(d.host, d.prefix+name, fullName("srv", typeName), needs, handle))
}

// Service adds a service whose response says everything.
func Service[Request, Response any](d *Door, name, typeName string, needs access.Role, handle func(access.Caller, Request) Response) {
	Fallible(d, name, typeName, needs, func(_ context.Context, caller access.Caller, request Request) (Response, error) {
		return handle(caller, request), nil
	})
}

// Events adds a topic, and returns what publishes a value on it.
func (d *Door) Events(name, typeName string, profile qos.Profile) (publish func(any)) {
	return d.topic(name, typeName, profile, func([]byte) bool { return true })
}

// State adds a latched topic that follows some state.
func (d *Door) State(name, typeName string, changed *syncx.Signal, state func() any) {
	var last []byte
	publish := d.topic(name, typeName, qos.Latched(1), func(sample []byte) (isNews bool) {
		isNews, last = !bytes.Equal(sample, last), sample
		return isNews
	})
	d.Go(func(ctx context.Context) {
		// The condition never holds: it is asked again at each change.
		_ = changed.Until(ctx, func() bool {
			publish(state())
			return false
		})
	})
}

func (d *Door) topic(name, typeName string, profile qos.Profile, wanted func(sample []byte) bool) func(any) {
	plan, publisher, err := d.advertise(name, fullName("msg", typeName), profile)
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return func(any) {}
	}
	d.publishers = append(d.publishers, publisher)
	return func(value any) {
		sample, err := plan.Marshal(value)
		if err == nil && wanted(sample) {
			err = publisher.Publish(sample)
		}
		if err != nil && d.closing.Err() == nil {
			d.host.Log.Warn("a status was not published", zap.String("topic", publisher.Conf().Topic), zap.Error(err))
		}
	}
}

func (d *Door) advertise(name, typeName string, profile qos.Profile) (*cdr.Plan, *ros.Publisher, error) {
	plan, err := d.host.Types.Message(typeName)
	if err != nil {
		return nil, nil, err
	}
	topic, err := d.host.Node.Scope().Resolve(names.Topic, d.prefix+name)
	if err != nil {
		return nil, nil, err
	}
	publisher, err := d.host.Node.NewPublisher(ros.PublisherConf{Topic: topic, Type: plan.Name(), QoS: profile, Unhurried: true})
	return plan, publisher, err
}
