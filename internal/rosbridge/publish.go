package rosbridge

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"hri_bridge/internal/execution"
	"hri_bridge/internal/outcome"
)

// advertisement is all of one client's advertises of a topic. The first one's settings hold.
type advertisement struct {
	*execution.Advertisement
	ids map[string]struct{}
	// spelledType is the last spelling of its type that the client used.
	spelledType string
}

// lingerer is a publisher that is kept for a while, in case its topic is advertised again.
type lingerer struct {
	timer   *time.Timer
	release func()
}

func (l *lingerer) end() {
	l.timer.Stop()
	l.release()
}

func (s *session) advertise(r *request) error {
	r.requiredText("type")
	held, err := s.findAdvertisement(r)
	if err != nil {
		return err
	}
	if len(held.ids) >= maxAdvertisements {
		return outcome.Errorf(outcome.LimitExceeded, "a client may advertise a topic %d times", maxAdvertisements)
	}
	held.ids[r.id] = struct{}{}
	s.status(levelInfo, r.id, "advertised %s as %s", r.get("topic").Str, held.Type())
	return nil
}

// findAdvertisement makes the request's advertisement if the client has none.
func (s *session) findAdvertisement(r *request) (*advertisement, error) {
	topic, typeName := r.requiredText("topic"), r.optionalText("type")
	if r.err != nil {
		return nil, r.err
	}
	if held := s.advertisements[topic]; held != nil {
		return held, s.checkType(held, topic, typeName)
	}
	conf := execution.AdvertisementConf{Topic: strings.Clone(topic), Type: strings.Clone(typeName), Latch: r.flag("latch"), QoS: r.qos()}
	if r.err != nil {
		return nil, r.err
	}
	if len(s.advertisements)+len(s.lingering) >= maxAdvertisements {
		if s.endLingering(); len(s.advertisements) >= maxAdvertisements {
			return nil, outcome.Errorf(outcome.LimitExceeded, "a client may advertise %d topics", maxAdvertisements)
		}
	}
	if name, err := s.client.Resolve(execution.Publishing, topic); err == nil && typeName == "" {
		s.awaitDiscovery(name)
	}
	opened, err := s.client.Advertise(conf)
	if err != nil {
		return nil, err
	}
	if earlier := s.lingering[topic]; earlier != nil {
		earlier.end()
		delete(s.lingering, topic)
	}
	s.advertisements[conf.Topic] = &advertisement{opened, make(map[string]struct{}), conf.Type}
	return s.advertisements[topic], nil
}

func (s *session) endLingering() {
	for _, earlier := range s.lingering {
		earlier.end()
	}
	clear(s.lingering)
}

func (s *session) checkType(held *advertisement, topic, typeName string) error {
	if typeName == "" || typeName == held.spelledType {
		return nil
	}
	plan, err := s.Host.Types.Message(typeName)
	if err != nil {
		return outcome.Coded(outcome.UnknownType, err)
	}
	if plan.Name() != held.Type() {
		return fmt.Errorf("this client already publishes %s as %s, not %s", topic, held.Type(), plan.Name())
	}
	held.spelledType = strings.Clone(typeName)
	return nil
}

func (s *session) unadvertise(r *request) error {
	topic := strings.Clone(r.requiredText("topic"))
	held := s.advertisements[topic]
	if r.err != nil {
		return r.err
	} else if held == nil {
		return errors.New("this client has not advertised " + topic)
	}
	if delete(held.ids, r.id); r.id == "" || len(held.ids) == 0 {
		delete(s.advertisements, topic)
		release := sync.OnceFunc(held.Retire())
		s.lingering[topic] = &lingerer{time.AfterFunc(s.Linger, release), release}
	}
	return nil
}

func (s *session) publishesAnew(r *request) bool { return s.advertisements[r.get("topic").Str] == nil }

func (s *session) publish(r *request) error {
	message := r.get("msg")
	if message.Type == gjson.Null {
		message = gjson.Result{}
	} else if !message.IsObject() {
		r.fail("msg", "an object")
	}
	held, err := s.findAdvertisement(r)
	if err != nil {
		return err
	}
	id := r.id
	held.Publish(message, func(err error) { s.status(levelError, id, "publish on %s: %v", held.Topic(), err) })
	return nil
}
