// Package diag reads the files that users write and reports what is wrong with
// them by file, line and column.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a problem stops something from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Position is a place in a file. Lines and columns count characters from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// Start is the position for problems with a file as a whole.
func Start(file string) Position { return Position{file, 1, 1} }

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Diagnostic is one problem.
type Diagnostic struct {
	Position
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, d.Message)
}

// List gathers problems, so that all can be reported at once. A non-empty List is an error.
type List []Diagnostic

// Add adds a problem of the given severity.
func (l *List) Add(severity Severity, at Position, format string, args ...any) {
	*l = append(*l, Diagnostic{at, severity, fmt.Sprintf(format, args...)})
}

// Errorf adds an error.
func (l *List) Errorf(at Position, format string, args ...any) { l.Add(Error, at, format, args...) }

// Warnf adds a warning.
func (l *List) Warnf(at Position, format string, args ...any) { l.Add(Warning, at, format, args...) }

// AddError adds err's own diagnostics if it is a List, and otherwise err at the given position.
func (l *List) AddError(at Position, err error) {
	if list, ok := errors.AsType[List](err); ok {
		*l = append(*l, list...)
		return
	}
	l.Errorf(at, "%v", err)
}

// Only returns the problems of one severity.
func (l List) Only(severity Severity) List {
	return slices.DeleteFunc(slices.Clone(l), func(d Diagnostic) bool { return d.Severity != severity })
}

// Err returns the errors in the list, or nil when there are none.
func (l List) Err() error {
	if found := l.Only(Error); len(found) > 0 {
		return found
	}
	return nil
}

// Sorted returns the problems in file order, each once.
func (l List) Sorted() List {
	return slices.Compact(slices.SortedFunc(slices.Values(l), func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	}))
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, diagnostic := range l {
		lines[i] = diagnostic.String()
	}
	return strings.Join(lines, "\n")
}
