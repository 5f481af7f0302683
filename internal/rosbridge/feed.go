package rosbridge

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hri_bridge/internal/cdr"
	"hri_bridge/internal/qos"
	"hri_bridge/internal/ros"
)

// feedKey is what clients must agree on to share a subscription.
type feedKey struct {
	topic string
	plan  *cdr.Plan
	qos   qos.Spec
}

// feed hands one subscription's messages to every stream that wants them.
type feed struct {
	feedKey
	subscription *ros.Subscription
	now          func() time.Time
	lastJSONSize atomic.Int64

	mu      sync.Mutex
	streams []*stream
	// latched holds each latched publisher's last message, for clients that come later.
	latched map[ros.GID]latchedSample
}

type latchedSample struct {
	*sample
	lifespan time.Duration
}

func openFeed(node *ros.Node, key feedKey) (*feed, error) {
	f := &feed{feedKey: key, now: node.Now, latched: make(map[ros.GID]latchedSample)}
	conf := ros.SubscriptionConf{Topic: key.topic, Type: key.plan.Name(), OnMessage: f.onMessage, OnPublisherGone: f.onPublisherGone}
	if key.qos != (qos.Spec{}) {
		conf.QoS = new(key.qos.ForSubscription(qos.Default(), node.Graph().Publishers(key.topic).Profiles()))
	}
	var err error
	f.subscription, err = node.NewSubscription(conf)
	return f, err
}

// Close unsubscribes.
func (f *feed) Close() { f.subscription.Close() }

func (f *feed) onMessage(message ros.Message) {
	received := &sample{feed: f, data: bytes.Clone(message.Data), received: time.Now()}
	f.mu.Lock()
	defer f.mu.Unlock()
	if message.Latched {
		f.latched[message.Publisher] = latchedSample{received, message.Lifespan}
	}
	for _, to := range f.streams {
		to.offer(received)
	}
}

func (f *feed) onPublisherGone(publisher ros.GID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.latched, publisher)
}

func (f *feed) attach(to *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.streams = append(f.streams, to)
	for _, kept := range slices.SortedFunc(maps.Values(f.latched), func(a, b latchedSample) int { return a.received.Compare(b.received) }) {
		if kept.lifespan == 0 || time.Since(kept.received) < kept.lifespan {
			to.offer(kept.sample)
		}
	}
}

func (f *feed) detach(from *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.streams = slices.DeleteFunc(f.streams, func(other *stream) bool { return other == from })
}
