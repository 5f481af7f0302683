package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"hri_bridge/internal/access"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/ros"
	"hri_bridge/internal/study"
	"hri_bridge/internal/syncx"
)

// Why a request about a trial can fail.
const (
	CodeExists     outcome.Code = "trial_exists"
	CodeRunning    outcome.Code = "trial_running"
	CodeNotRunning outcome.Code = "no_trial"
	CodeRecording  outcome.Code = "recording_failed"
)

const (
	maxLabelBytes = 1 << 10
	maxDataBytes  = 1 << 20
)

// Conf configures a Recorder.
type Conf struct {
	Store Store
	// Node hears the topics that studies list. Only those need it.
	Node *ros.Node
	// Version is the bridge's.
	Version string
	// Unfinished, if set, lists a study's commands that have no outcome yet, for a trial that is stopping.
	Unfinished func(study string) []*outcome.Event
	// OnChange, if set, is told in order, on a goroutine of its own, when a trial
	// starts or stops and when its Problem changes. The study is "" for loose plugins.
	OnChange func(study string, trial Summary)
	Log      *zap.Logger
}

// Recorder runs trials, one at a time for each study. It is an outcome.Observer.
type Recorder struct {
	conf    Conf
	changes syncx.Serial
	saving  sync.WaitGroup
	closing context.Context
	close   context.CancelFunc

	// mu is never held across anything that touches the disk.
	mu sync.RWMutex
	// running holds nil for a study whose trial is still being set up.
	running map[string]*recording
}

// NewRecorder recovers the store's interrupted trials, and starts none.
func NewRecorder(conf Conf) *Recorder {
	conf.Log = cmp.Or(conf.Log, zap.NewNop())
	recovered, err := conf.Store.Recover()
	for _, trial := range recovered {
		conf.Log.Warn("recovered a trial", zap.Stringer("trial", trial.ID), zap.String("state", string(trial.State)))
	}
	if err != nil {
		conf.Log.Error("cannot recover every trial", zap.Error(err))
	}
	r := &Recorder{conf: conf, running: make(map[string]*recording)}
	r.closing, r.close = context.WithCancel(context.Background())
	return r
}

// Request asks for a trial.
type Request struct {
	// Trial is TRIAL, or STUDY/TRIAL.
	Trial, Participant, Condition string
}

// Start starts a trial of a study. The warnings name topics that nobody publishes.
func (r *Recorder) Start(caller access.Caller, of *study.Study, request Request) (trial Summary, warnings []string, err error) {
	id := ID{Study: cmp.Or(of.Name, DefaultStudy)}
	id.Trial = strings.TrimPrefix(request.Trial, id.Study+"/")
	err = cmp.Or(caller.Require(access.Wizard, "starting a trial"), id.check(),
		checkSize("participant", len(request.Participant), maxLabelBytes), checkSize("condition", len(request.Condition), maxLabelBytes))
	if err == nil {
		err = r.reserve(of.Name)
	}
	if err != nil {
		return Summary{}, nil, err
	}
	summary := Summary{ID: id, Participant: request.Participant, Condition: request.Condition, State: Running}
	started, err := newRecording(r.conf, of, summary, caller.Name, func(trial Summary) { r.announce(of.Name, trial) })
	r.mu.Lock()
	if err != nil {
		delete(r.running, of.Name)
		r.mu.Unlock()
		r.saving.Done()
		return Summary{}, nil, outcome.Coded(CodeRecording, err)
	}
	r.running[of.Name] = started
	r.mu.Unlock()
	started.announce()
	go func() {
		defer r.saving.Done()
		started.run(r.closing)
	}()
	return started.summary(), started.topics.settle(r.closing), nil
}

func (r *Recorder) reserve(study string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	other, taken := r.running[study]
	switch {
	case r.closing.Err() != nil:
		return outcome.Errorf(outcome.ShuttingDown, "the bridge is shutting down")
	case other != nil:
		return outcome.Errorf(CodeRunning, "trial %s is running: stop it first", other.id)
	case taken:
		return outcome.Errorf(CodeRunning, "another trial of this study is starting")
	}
	r.running[study] = nil
	r.saving.Add(1)
	return nil
}

func checkSize(what string, size, limit int) error {
	if size > limit {
		return outcome.Errorf(outcome.InvalidRequest, "the %s has %d bytes, and the limit is %d", what, size, limit)
	}
	return nil
}

// Mark notes a moment in the study's trial, with any JSON as its data.
func (r *Recorder) Mark(caller access.Caller, study, label string, data json.RawMessage) (trial Summary, warnings []string, err error) {
	now, running := time.Now(), r.find(study)
	err = cmp.Or(caller.Require(access.Wizard, "marking a trial"),
		checkSize("label", len(label), maxLabelBytes), checkSize("data", len(data), maxDataBytes))
	switch {
	case err != nil:
		return Summary{}, nil, err
	case strings.TrimSpace(label) == "":
		return Summary{}, nil, outcome.Errorf(outcome.InvalidRequest, "a mark needs a label")
	case running == nil:
		return Summary{}, nil, notRunning(study)
	}
	mark := entry{event: running.event(Mark, caller.Name, now)}
	mark.event.Label, mark.event.Data = label, asJSON(data)
	if err := running.record(&mark); err != nil {
		warnings = []string{err.Error()}
	}
	return running.summary(), warnings, nil
}

// Stop ends the study's trial, noting the commands that have no outcome yet,
// and waits for it to be saved. If the disk refuses, the trial has still ended,
// and saving it is tried again for as long as the bridge runs.
func (r *Recorder) Stop(ctx context.Context, caller access.Caller, study string) (Summary, error) {
	if err := caller.Require(access.Wizard, "stopping a trial"); err != nil {
		return Summary{}, err
	}
	r.mu.Lock()
	running := r.running[study]
	if running != nil {
		delete(r.running, study)
	}
	r.mu.Unlock()
	if running == nil {
		return Summary{}, notRunning(study)
	}
	var unfinished []*outcome.Event
	if r.conf.Unfinished != nil {
		unfinished = r.conf.Unfinished(study)
	}
	running.end(caller.Name, unfinished, nil)
	err := running.waitUntilSaved(ctx)
	return running.summary(), err
}

func notRunning(study string) error {
	return outcome.Errorf(CodeNotRunning, "no trial of study %s is running", cmp.Or(study, DefaultStudy))
}

func (r *Recorder) find(study string) *recording {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.running[study]
}

// Running reports whether the study has a trial, from the moment that Start is accepted.
func (r *Recorder) Running(study string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	_, running := r.running[study]
	return running
}

// Status is the study's running trial, or nil, and its latest events, oldest first.
func (r *Recorder) Status(study string) (*Summary, []json.RawMessage) {
	running := r.find(study)
	if running == nil {
		return nil, []json.RawMessage{}
	}
	summary := running.summary()
	return &summary, running.latest()
}

// Wants is Running.
func (r *Recorder) Wants(study string) bool { return r.Running(study) }

// Observe records an event in its study's trial, if there is one. A command
// that cannot be put on disk now gets a warning in its result.
func (r *Recorder) Observe(observed *outcome.Event) {
	running := r.find(observed.Study)
	if running == nil {
		return
	}
	entry := running.entryOf(observed, time.Now())
	if err := running.record(&entry); err != nil {
		observed.Result.Warnings = append(observed.Result.Warnings, err.Error())
	}
}

func (r *Recorder) announce(study string, trial Summary) {
	r.changes.Do(func() {
		log := r.conf.Log.With(zap.Stringer("trial", trial.ID), zap.String("state", string(trial.State)))
		if trial.Problem != "" {
			log.Error(trial.Problem)
		} else {
			log.Info("trial")
		}
		if r.conf.OnChange != nil {
			r.conf.OnChange(study, trial)
		}
	})
}

// Close ends the running trials as interrupted, and waits for them to be saved.
func (r *Recorder) Close() {
	r.mu.Lock()
	r.close()
	r.mu.Unlock()
	r.saving.Wait()
	r.changes.Close()
}
