package mapping

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"hri_bridge/internal/diag"
)

// Limits of JavaScript source, which is parsed by recursion.
const (
	sourceSize    = 256 << 10
	sourceNesting = 200
)

// compileJavaScript ignores source map comments, which would make the parser read files.
func compileJavaScript(name, source string) (*goja.Program, error) {
	if len(source) > sourceSize {
		return nil, fmt.Errorf("the script is larger than the limit of %d KiB", sourceSize>>10)
	}
	depth := 0
	for offset, character := range source {
		switch character {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > sourceNesting {
			message := fmt.Sprintf("brackets are nested deeper than the limit of %d", sourceNesting)
			return nil, &goja.CompilerSyntaxError{CompilerError: goja.CompilerError{Message: message, Offset: offset}}
		}
	}
	tree, err := goja.Parse(name, source, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	return goja.CompileAST(tree, false)
}

func compileExpression(source string) (*goja.Program, error) {
	program, err := compileJavaScript("", "("+source+"\n)")
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		return nil, errors.New("not a JavaScript expression: " + syntax.Message)
	}
	return program, err
}

// thrown is an exception, and its place if that is in a file.
type thrown struct {
	message string
	at      diag.Position
}

func (t *thrown) Error() string {
	if t.at.File == "" {
		return t.message
	}
	return fmt.Sprintf("%s (at %s)", t.message, t.at)
}

// explainFailure must run in the sandbox's goroutine: spelling an exception can run the script.
func explainFailure(err error) error {
	if _, overflowed := errors.AsType[*goja.StackOverflowError](err); overflowed {
		return fmt.Errorf("calls are nested deeper than %d", scriptCallDepth)
	}
	exception, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return err
	}
	failure := &thrown{message: fmt.Sprintf("%.400s", exception.Value().String())}
	for _, frame := range exception.Stack() {
		if at := frame.Position(); at.Filename != "" {
			failure.at = diag.Position{File: at.Filename, Line: at.Line, Column: at.Column}
			break
		}
	}
	return failure
}
