package mapping

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"hri_bridge/internal/diag"
	"hri_bridge/internal/plugin"
)

var errNoFunction = errors.New("no such function")

// exportKeyword matches ES modules' export, which the runtime lacks. It is blanked, so positions stay true.
var exportKeyword = regexp.MustCompile(`(?m)^[ \t]*export[ \t]+(default[ \t]+)?`)

// script is a transforms.js. A nil script has no functions.
type script struct {
	file    string
	program *goja.Program
}

func compileScript(source *diag.Text) (*script, error) {
	if source == nil {
		return nil, nil
	}
	plain := exportKeyword.ReplaceAllStringFunc(source.Contents, func(keyword string) string {
		return strings.Repeat(" ", len(keyword))
	})
	program, err := compileJavaScript(source.File, plain)
	var problems diag.List
	if syntax, ok := errors.AsType[parser.ErrorList](err); ok {
		// The errors after the first mostly follow from it.
		problems.Errorf(source.At(syntax[0].Offset), "%s", syntax[0].Message)
	} else if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		problems.Errorf(source.At(syntax.Offset), "%s", syntax.Message)
	} else if err != nil {
		problems.Errorf(diag.Start(source.File), "%v", err)
	}
	return &script{source.File, program}, problems.Err()
}

// function finds a declared or exported function, and returns the way to call it.
func (s *script) function(name string) (payloadFunc, error) {
	if s == nil || !parameterName.MatchString(name) {
		return nil, errNoFunction
	}
	lookup, err := compileExpression(fmt.Sprintf(`typeof %[1]s === "function" ? %[1]s : module.exports.%[1]s`, name))
	if err != nil {
		return nil, errNoFunction
	}
	load := func(box *sandbox) (goja.Callable, error) {
		if _, err := box.runtime.RunProgram(s.program); err != nil {
			return nil, &ScriptError{err}
		}
		found, _ := box.runtime.RunProgram(lookup) // A failure leaves nothing callable.
		if function, ok := goja.AssertFunction(found); ok {
			return function, nil
		}
		return nil, errNoFunction
	}
	if _, err := inSandbox(context.Background(), func(box *sandbox) (any, error) { return load(box) }); err != nil {
		return nil, fmt.Errorf("%s: %w", s.file, err)
	}
	return func(ctx context.Context, values plugin.Values) (any, error) {
		return inSandbox(ctx, func(box *sandbox) (any, error) {
			function, err := load(box)
			if err != nil {
				return nil, err
			}
			return box.call(name, function, values)
		})
	}, nil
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
