package mapping

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"hri_bridge/internal/plugin"
)

// Limits of one evaluation of a plugin's JavaScript.
const (
	scriptTime      = time.Second
	scriptMemory    = 256 << 20
	scriptCallDepth = 256
	// The runtime has no memory limit, so the heap is looked at this often.
	heapCheckPeriod = 5 * time.Millisecond
)

// ScriptError is a failure of a plugin's JavaScript, as opposed to its parameters'.
type ScriptError struct{ error }

// sandbox is a JavaScript runtime for one request. It holds the language's own
// objects only: no files, no network, and nothing left by another request.
type sandbox struct {
	runtime          *goja.Runtime
	parse, stringify goja.Callable
}

// A regular expression that backtracks cannot be interrupted, and would keep a core busy long after its script has failed.
func init() { regexp2.DefaultMatchTimeout = 2 * scriptTime }

// inSandbox runs work within the limits. Work has its own goroutine because a
// built-in function, such as a slow regular expression, cannot be interrupted.
func inSandbox(ctx context.Context, work func(*sandbox) (any, error)) (any, error) {
	type outcome struct {
		value any
		err   error
	}
	box := newSandbox()
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- outcome{err: &ScriptError{fmt.Errorf("the script failed: %v", failure)}}
			}
		}()
		value, err := work(box)
		done <- outcome{value, err}
	}()

	defer box.runtime.Interrupt("stopped")
	check := time.NewTicker(heapCheckPeriod)
	defer check.Stop()
	for started, baseline := time.Now(), heapSize(); ; {
		select {
		case result := <-done:
			return result.value, result.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-check.C:
			if time.Since(started) > scriptTime {
				return nil, &ScriptError{fmt.Errorf("the script ran past its time limit of %s", scriptTime)}
			} else if heapSize() > baseline+scriptMemory {
				return nil, &ScriptError{fmt.Errorf("the script used more than %d MiB", scriptMemory>>20)}
			}
		}
	}
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

//go:embed prelude.js
var preludeSource string

var prelude = goja.MustCompile("", preludeSource, false)

func newSandbox() *sandbox {
	box := &sandbox{runtime: goja.New()}
	box.runtime.SetMaxCallStackSize(scriptCallDepth)
	box.runtime.SetParserOptions(parser.WithDisableSourceMaps)
	stringify, _ := box.runtime.RunProgram(prelude) // It only defines things.
	box.stringify, _ = goja.AssertFunction(stringify)
	box.parse, _ = goja.AssertFunction(box.runtime.Get("JSON").ToObject(box.runtime).Get("parse"))
	return box
}

// copyIn copies parameters by way of JSON, so that scripts hold no Go value.
func (s *sandbox) copyIn(values plugin.Values) (*goja.Object, error) {
	copied, err := s.parse(goja.Undefined(), s.runtime.ToValue(spell(object(values))))
	if err != nil {
		return nil, err
	}
	return copied.ToObject(s.runtime), nil
}

// declare makes each parameter a variable, undefined if it was not given.
func (s *sandbox) declare(parameters []string, values plugin.Values) error {
	copied, err := s.copyIn(values)
	for _, name := range parameters {
		if value := goja.Undefined(); err == nil {
			if _, given := values[name]; given {
				value = copied.Get(name)
			}
			err = s.runtime.Set(name, value)
		}
	}
	return err
}

func (s *sandbox) evaluate(program *goja.Program) (any, error) {
	return s.copyOut(s.runtime.RunProgram(program))
}

func (s *sandbox) copyOut(result goja.Value, err error) (any, error) {
	if err == nil {
		result, err = s.stringify(goja.Undefined(), result)
	}
	if err != nil {
		return nil, explainFailure(err)
	}
	if goja.IsUndefined(result) || result.String() == "null" {
		return nil, errors.New("it gave no value")
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(result.String()))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
