package mapping

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"hri_bridge/internal/diag"
	"hri_bridge/internal/plugin"
)

var errNoFunction = errors.New("no such function")

// exportKeyword matches ES modules' export, which the runtime lacks. It is blanked, so positions stay true.
var exportKeyword = regexp.MustCompile(`(?m)^[ \t]*export[ \t]+(default[ \t]+)?`)

// script is a transforms.js. A nil script has no functions.
type script struct{ program *goja.Program }

// CheckScript reports why a transforms.js does not load, as a diag.List.
func CheckScript(source *diag.Text) error {
	_, err := compileScript(source)
	return err
}

// compileScript also runs the script's top level, to see that it can be run.
func compileScript(source *diag.Text) (*script, error) {
	if source == nil {
		return nil, nil
	}
	if err := source.CheckUTF8(); err != nil {
		return nil, err
	}
	program, err := compileJavaScript(source.File, exportKeyword.ReplaceAllStringFunc(source.Contents, func(keyword string) string {
		return strings.Repeat(" ", len(keyword))
	}))
	if err == nil {
		_, err = inSandbox(context.Background(), func(box *sandbox) (any, error) { return nil, box.load(program) })
	}
	if err == nil {
		return &script{program}, nil
	}
	at := diag.Start(source.File)
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		at, err = source.At(syntax.Offset), errors.New("not valid JavaScript: "+syntax.Message)
	} else if failure, ok := errors.AsType[*thrown](err); ok && failure.at.File == source.File {
		at, err = failure.at, errors.New(failure.message)
	}
	return nil, diag.List{{Position: at, Severity: diag.Error, Message: err.Error()}}
}

// function finds a declared or exported function, and returns the way to call it.
func (s *script) function(name string) (payloadFunc, error) {
	if s == nil || !parameterName.MatchString(name) {
		return nil, errNoFunction
	}
	// A keyword cannot be declared, but it can be exported.
	lookup, err := compileExpression(fmt.Sprintf(`Object.hasOwn(module.exports, %q) ? module.exports[%[1]q] : eval(%[1]q)`, name))
	if err != nil {
		return nil, err
	}
	find := func(box *sandbox) (goja.Callable, error) {
		builtIn := box.runtime.Get(name)
		if err := box.load(s.program); err != nil {
			return nil, &ScriptError{err}
		}
		found, _ := box.runtime.RunProgram(lookup) // A failure leaves nothing callable.
		if function, ok := goja.AssertFunction(found); ok && (builtIn == nil || !found.SameAs(builtIn)) {
			return function, nil
		}
		return nil, errNoFunction
	}
	if _, err := inSandbox(context.Background(), func(box *sandbox) (any, error) { return find(box) }); err != nil {
		return nil, err
	}
	return func(ctx context.Context, values plugin.Values) (any, error) {
		return inSandbox(ctx, func(box *sandbox) (any, error) {
			function, err := find(box)
			if err != nil {
				return nil, err
			}
			return box.call(name, function, values)
		})
	}, nil
}

func (s *sandbox) load(program *goja.Program) error {
	_, err := s.runtime.RunProgram(program)
	return explainFailure(err)
}

func (s *sandbox) call(name string, function goja.Callable, values plugin.Values) (any, error) {
	argument, err := s.copyIn(values)
	if err != nil {
		return nil, err
	}
	message, err := s.copyOut(function(goja.Undefined(), argument))
	if _, isObject := message.(object); err == nil && !isObject {
		err = fmt.Errorf("it returned %.40s, not an object", spell(message))
	}
	if err != nil {
		return nil, &ScriptError{fmt.Errorf("%s: %w", name, err)}
	}
	return message, nil
}
