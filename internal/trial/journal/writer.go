package journal

import (
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// MaxBacklog bounds the bytes that wait in memory for the disk.
	MaxBacklog = 64 << 20
	// Patience is how long a write may take before the disk counts as stalled.
	Patience = 50 * time.Millisecond

	retryDelay = 250 * time.Millisecond
	// keptBuffer is the largest buffer that is worth using again.
	keptBuffer = 1 << 20
)

// What can be wrong, besides the file's own errors.
var (
	ErrStalled  = errors.New("the disk is not answering")
	ErrOverflow = errors.New("no room to hold more in memory")
)

// Writer appends records. One goroutine does the writing, because a write
// cannot be given a deadline but waiting for one can. While the disk is full
// or stalled nobody waits, and records are held until it takes them.
type Writer struct {
	file      io.Writer
	onChange  func()
	wake      chan struct{}
	hurry     chan struct{}
	closing   chan struct{}
	closed    chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	queued  []byte
	backlog int
	// tried is closed when the write of what is now queued has been tried.
	tried   chan struct{}
	trouble error
}

// NewWriter appends to file. It calls onChange, which must not block, after
// each write and when Trouble changes.
func NewWriter(file io.Writer, onChange func()) *Writer {
	w := &Writer{
		file: file, onChange: onChange, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1),
		closing: make(chan struct{}), closed: make(chan struct{}), tried: make(chan struct{}),
	}
	go w.run()
	return w
}

// Ticket stands for a record that has been queued.
type Ticket struct{ tried <-chan struct{} }

// Append queues a copy of a record, which must not be empty. It never blocks.
func (w *Writer) Append(record []byte) (Ticket, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.backlog+headerSize+len(record) > MaxBacklog {
		return Ticket{}, ErrOverflow
	}
	w.queued = appendRecord(w.queued, record)
	w.backlog += headerSize + len(record)
	nudge(w.wake)
	return Ticket{w.tried}, nil
}

// Wait returns nil once the kernel has the record, or else why it is still in memory.
func (w *Writer) Wait(ticket Ticket) error {
	if err := w.Trouble(); err != nil {
		return err
	}
	return w.await(ticket)
}

// Flush tries at once to write what is held, and returns like Wait.
func (w *Writer) Flush() error {
	w.mu.Lock()
	ticket, backlog := Ticket{w.tried}, w.backlog
	w.mu.Unlock()
	if backlog == 0 {
		return nil
	}
	nudge(w.hurry)
	return w.await(ticket)
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (w *Writer) await(ticket Ticket) error {
	timer := time.NewTimer(Patience)
	defer timer.Stop()
	select {
	case <-ticket.tried:
		return w.Trouble()
	case <-timer.C:
	}
	defer w.onChange()
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-ticket.tried:
	default:
		if w.trouble == nil {
			w.trouble = ErrStalled
		}
	}
	return w.trouble
}

// Trouble is why records are being held in memory, or nil.
func (w *Writer) Trouble() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trouble
}

// Backlog is the number of bytes that the kernel does not have yet.
func (w *Writer) Backlog() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.backlog
}

// Close tries once more to write what is held. Append must not follow it.
func (w *Writer) Close() {
	w.closeOnce.Do(func() { close(w.closing) })
	<-w.closed
}

func (w *Writer) run() {
	defer close(w.closed)
	var held []byte
	for open := true; open; {
		wake, retry := w.wake, (<-chan time.Time)(nil)
		if len(held) > 0 {
			wake, retry = nil, time.After(retryDelay)
		}
		select {
		case <-wake:
		case <-retry:
		case <-w.hurry:
		case <-w.closing:
			open = false
		}
		held = w.write(held)
		w.onChange()
	}
}

// write writes what was held and what is queued, and returns what is left.
func (w *Writer) write(held []byte) []byte {
	w.mu.Lock()
	queued, tried := w.queued, w.tried
	w.queued, w.tried = nil, make(chan struct{})
	w.mu.Unlock()

	if len(held) > 0 {
		queued = append(held, queued...)
	}
	written, err := w.file.Write(queued)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.backlog -= written
	w.trouble = err
	close(tried)
	if err != nil {
		return queued[written:]
	}
	if w.queued == nil && cap(queued) <= keptBuffer {
		w.queued = queued[:0]
	}
	return nil
}
