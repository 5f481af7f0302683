package rosbridge

import "time"

// backlogAge is how long a message may wait before an unthrottled queue_length
// applies, so that a burst is not taken for a slow client.
const backlogAge = 250 * time.Millisecond

// pace is how a client wants a topic's messages.
type pace struct {
	gap         time.Duration
	queueLength int
	format      format
}

// stream is one topic's messages on their way to one client. The outbox's mu guards it.
type stream struct {
	outbox *outbox
	// topic is as the client spelled it.
	topic string
	pace
	queue fifo[*sample]
	bytes int
	// scheduled says that it is in the outbox's ready queue, or its timer will put it there.
	scheduled bool
	notBefore time.Time
	timer     *time.Timer
}

func (s *stream) setPace(wanted pace) {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	if wanted.gap < s.gap {
		s.notBefore = s.notBefore.Add(wanted.gap - s.gap)
	}
	if s.pace = wanted; s.timer != nil && s.timer.Stop() {
		s.scheduleLocked()
	}
}

// offer never blocks: it runs on the middleware's thread.
func (s *stream) offer(next *sample) {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if s.gap > 0 && s.queueLength == 0 {
		if next.received.Before(s.notBefore) {
			return
		}
		s.notBefore = next.received.Add(s.gap)
	}
	for s.queueLength > 0 && s.queue.len() >= s.queueLength && (s.gap > 0 || next.received.Sub(s.queue.all()[0].received) > backlogAge) {
		s.popLocked()
	}
	s.queue.push(next)
	s.bytes += next.cost()
	if o.topicBytes += next.cost(); o.topicBytes > topicBudget {
		o.shedLocked(s)
	}
	if !s.scheduled {
		s.scheduleLocked()
	}
}

func (s *stream) scheduleLocked() {
	s.scheduled = true
	if s.queueLength == 0 || s.gap == 0 || time.Now().After(s.notBefore) {
		s.outbox.ready.push(s)
		s.outbox.signal()
		return
	}
	s.timer = time.AfterFunc(time.Until(s.notBefore), func() {
		defer s.outbox.signal()
		s.outbox.mu.Lock()
		defer s.outbox.mu.Unlock()
		s.outbox.ready.push(s)
	})
}

func (s *stream) takeLocked(job *outgoing) bool {
	if s.scheduled = false; s.queue.len() == 0 {
		return false
	}
	job.sample, job.as = s.popLocked(), rendering{s.format, s.topic}
	if s.gap > 0 && s.queueLength > 0 {
		s.notBefore = time.Now().Add(s.gap)
	}
	if s.queue.len() > 0 {
		s.scheduleLocked()
	}
	return true
}

func (s *stream) popLocked() *sample {
	oldest := s.queue.pop()
	s.bytes -= oldest.cost()
	s.outbox.topicBytes -= oldest.cost()
	return oldest
}

func (s *stream) shedLocked(share int) {
	for s.bytes > share && s.queue.len() > 1 {
		s.popLocked()
		s.outbox.slowDrops.Inc()
	}
}

// clear forgets the messages that have not been written.
func (s *stream) clear() {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	for s.queue.len() > 0 {
		s.popLocked()
	}
	if s.timer != nil && s.timer.Stop() {
		s.scheduled = false
	}
}
