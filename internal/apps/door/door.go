// Package door puts a manager's services and topics into the graph, under one
// prefix and with the project's own types. The first failure is kept for Err,
// so that a whole API reads as a list.
package door

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"sync"

	"go.uber.org/zap"

	"hri_bridge/internal/access"
	"hri_bridge/internal/hosted"
	"hri_bridge/internal/qos"
	"hri_bridge/internal/rosnode"
	"hri_bridge/internal/syncx"
)

// Door is one API. Its services close with their host.
type Door struct {
	host    *hosted.Host
	prefix  string
	err     error
	closing context.Context
	close   context.CancelFunc
	work    sync.WaitGroup
	topics  syncx.Closers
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
	d.topics.Close()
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
	topic, err := rosnode.NewTopic(d.host.Node, d.host.Types, d.prefix+name, fullName("msg", typeName), profile)
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return func(any) {}
	}
	d.topics = append(d.topics, topic)
	return func(value any) {
		if err := topic.Publish(value); err != nil && d.closing.Err() == nil {
			d.host.Log.Warn("a status was not published", zap.String("topic", d.prefix+name), zap.Error(err))
		}
	}
}

// State adds a latched topic that follows some state.
func (d *Door) State(name, typeName string, changed *syncx.Signal, state func() any) {
	publish := d.Events(name, typeName, qos.Latched(1))
	d.Go(func(ctx context.Context) {
		var last any
		// The condition never holds: it is asked again at each change.
		_ = changed.Until(ctx, func() bool {
			if now := state(); !reflect.DeepEqual(now, last) {
				publish(now)
				last = now
			}
			return false
		})
	})
}
