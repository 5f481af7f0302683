package rosbridge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hri_bridge/internal/execution"
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/qos"
	"hri_bridge/internal/readiness"
	"hri_bridge/internal/ros/names"
)

// subscription is all of one client's subscribes to a topic, merged into one stream.
type subscription struct {
	stream *stream
	// paces holds what each subscribe asked for, by its id.
	paces   map[string]pace
	feed    *feed
	release func()
}

func (s *session) subscribe(r *request) error {
	topic, typeName, spec := strings.Clone(r.requiredText("topic")), r.optionalText("type"), r.qos()
	wanted := pace{
		gap:         time.Duration(r.amount("throttle_rate") * float64(time.Millisecond)),
		queueLength: int(r.amount("queue_length")), format: formats[r.optionalText("compression")],
	}
	if r.err != nil {
		return r.err
	}
	if s.subscribed >= maxSubscriptions {
		return outcome.Errorf(outcome.LimitExceeded, "a client may have %d subscriptions", maxSubscriptions)
	}
	if s.reason.Load() != nil {
		return nil
	}
	if held := s.subscriptions[topic]; held != nil {
		if plan, err := s.Host.Types.Message(typeName); typeName != "" && (err != nil || plan != held.feed.plan) {
			return fmt.Errorf("this client already takes %s as %s, not %s", topic, held.feed.plan.Name(), typeName)
		}
		s.setPace(held, r.id, &wanted)
		return nil
	}
	key, err := s.findFeed(topic, typeName, spec)
	if err != nil {
		return err
	}
	added := &subscription{stream: &stream{outbox: s.outbox, topic: topic, pace: wanted}, paces: make(map[string]pace)}
	if err := s.attach(added, key); err != nil {
		return err
	}
	s.subscriptions[topic] = added
	s.setPace(added, r.id, &wanted)
	s.warnOfConflicts(r.id, key)
	s.status(levelInfo, r.id, "subscribed to %s as %s", key.topic, key.plan.Name())
	return nil
}

func (s *session) findFeed(topic, typeName string, spec qos.Spec) (key feedKey, err error) {
	if key.topic, err = s.client.Resolve(execution.Subscribing, topic); err != nil {
		return key, err
	}
	if key.qos = spec; typeName == "" || spec != (qos.Spec{}) {
		s.awaitDiscovery(key.topic)
	}
	key.plan, err = s.Engine.TopicType(key.topic, typeName)
	return key, err
}

// awaitDiscovery gives a bridge that has only just started the time to learn of a topic.
func (s *session) awaitDiscovery(topic string) {
	graph := s.Host.Node.Graph()
	ctx, cancel := graph.Patience(context.Background(), 0)
	defer cancel()
	// If it stays unknown, the caller says so.
	_ = graph.Changed().Until(ctx, func() bool { return len(graph.Publishers(topic))+len(graph.Subscribers(topic)) > 0 })
}

// warnOfConflicts speaks up when a client's own qos would leave it in silence.
func (s *session) warnOfConflicts(id string, key feedKey) {
	if key.qos == (qos.Spec{}) {
		return
	}
	publishers := s.Host.Node.Graph().Publishers(key.topic)
	want := readiness.Want{Need: mapping.Need{Kind: names.Topic, Reads: true, Name: key.topic}, QoS: key.qos}
	if usable, conflicts := readiness.Usable(want, publishers); len(conflicts) > 0 {
		severity := levelWarning
		if len(usable) == 0 {
			severity = levelError
		}
		s.status(severity, id, "subscribe: %s", strings.Join(conflicts, "; "))
	}
}

func (s *session) attach(to *subscription, key feedKey) error {
	from, release, err := s.feeds.Acquire(key, 0, func() (*feed, error) { return openFeed(s.Host.Node, key) })
	if err != nil {
		return err
	}
	if to.feed != nil {
		to.detach()
	}
	to.feed, to.release = from, release
	from.attach(to.stream)
	return nil
}

func (s *subscription) detach() {
	s.feed.detach(s.stream)
	s.stream.clear()
	s.release()
}

// setPace sets or, given nil, removes one subscribe, and merges what is left as rosbridge does.
func (s *session) setPace(of *subscription, id string, wanted *pace) {
	s.subscribed -= len(of.paces)
	if delete(of.paces, id); wanted != nil {
		of.paces[id] = *wanted
	}
	s.subscribed += len(of.paces)
	var merged *pace
	for _, one := range of.paces {
		if merged != nil {
			one = pace{min(one.gap, merged.gap), min(one.queueLength, merged.queueLength), max(one.format, merged.format)}
		}
		merged = &one
	}
	if merged == nil {
		s.dropSubscription(of)
		return
	}
	of.stream.setPace(*merged)
}

func (s *session) dropSubscription(held *subscription) {
	s.subscribed -= len(held.paces)
	delete(s.subscriptions, held.stream.topic)
	held.detach()
}

func (s *session) unsubscribe(r *request) error {
	topic := r.optionalText("topic")
	if topic == "" && r.id == "" {
		r.fail("topic", "a topic or an id")
	}
	if r.err != nil {
		return r.err
	}
	candidates := s.subscriptions
	if topic != "" {
		candidates = map[string]*subscription{topic: s.subscriptions[topic]}
	}
	found := false
	for _, held := range candidates {
		if held == nil {
			continue
		}
		if _, has := held.paces[r.id]; r.id == "" {
			s.dropSubscription(held)
			found = true
		} else if has {
			s.setPace(held, r.id, nil)
			found = true
		}
	}
	if !found {
		return errors.New("this client has no such subscription")
	}
	return nil
}

func (s *session) followStudy() {
	for topic, held := range s.subscriptions {
		name, err := s.client.Resolve(execution.Subscribing, topic)
		if err == nil && name != held.feed.topic {
			err = s.attach(held, feedKey{name, held.feed.plan, held.feed.qos})
		}
		if err != nil {
			s.dropSubscription(held)
			s.status(levelError, "", "the subscription to %s has ended: %v", topic, err)
		}
	}
	s.followProviders()
}
