package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// quote is the one that is open at some point of a command line.
type quote byte

const unquoted, singleQuoted, doubleQuoted quote = 0, '\'', '"'

// protect always puts a value in single quotes, the only ones in which a shell gives nothing a meaning.
func (q quote) protect(value string) string {
	escaped := strings.ReplaceAll(value, "'", `'\''`)
	switch q {
	case singleQuoted:
		return escaped
	case doubleQuoted:
		return `"'` + escaped + `'"`
	default:
		return "'" + escaped + "'"
	}
}

// shellReader follows a POSIX command line far enough to know its quotes and
// words. What it cannot follow it does not guess at: no value may come after that.
type shellReader struct {
	open quote
	// lost names the first thing that could not be followed.
	lost string
	// words are those of the current command, and word the one being read.
	words  []string
	word   string
	inWord bool
	// wrapped says that the command began with a prelude.
	wrapped bool
	// pipedTo is an interpreter that reads its code from its input, once the line hasOpenValue.
	pipedTo      string
	hasOpenValue bool
}

var (
	// plainExpansion has no quoting of its own inside it.
	plainExpansion = regexp.MustCompile(`^\$(\{\w+\}|\([\w\s+%/.:=,-]*\)|[\w?$!#@*-])`)
	assignment     = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	interpreter    = regexp.MustCompile(`^((ba|da|z|k|a)?sh|python[\d.]*|perl|ruby|node|lua|su|runuser|flock|script)$`)
	codeOption     = regexp.MustCompile(`^(-[A-Za-z]*[ce]|--command|--eval)$`)
	// rereaders take all their arguments as code, and preludes come before a command's name.
	rereaders = []string{"eval", "ssh", "watch", "trap", "let", "alias"}
	preludes  = []string{"if", "then", "else", "elif", "while", "until", "do", "!", "{", "exec", "sudo", "env", "nohup", "time", "command", "timeout", "nice"}
)

func (r *shellReader) read(text string) {
	for text != "" && r.lost == "" {
		text = text[r.step(text):]
	}
}

// step reads the start of the text, and returns how much that was.
func (r *shellReader) step(text string) (length int) {
	switch first := text[0]; {
	case r.open != unquoted && quote(first) == r.open:
		r.open = unquoted
	case r.open == singleQuoted:
		r.add(text[:1])
	case text == `\` || text == "$":
		r.lost = text
	case strings.HasPrefix(text, "\\\n"):
		return 2
	case first == '\\':
		r.add(text[1:2])
		return 2
	case first == '`':
		r.lost = "`"
	case first == '$':
		return r.stepExpansion(text)
	case r.open == doubleQuoted:
		r.add(text[:1])
	default:
		r.stepUnquoted(text)
	}
	return 1
}

func (r *shellReader) stepExpansion(text string) (length int) {
	plain := plainExpansion.FindString(text)
	if plain == "" && (strings.ContainsRune(`({[\`, rune(text[1])) || r.open == unquoted && strings.ContainsRune(`'"`, rune(text[1]))) {
		r.lost = text[:2]
	}
	r.add("$")
	return max(len(plain), 1)
}

func (r *shellReader) stepUnquoted(text string) {
	switch first := text[0]; {
	case first == '\'' || first == '"':
		r.open, r.inWord = quote(first), true
	case strings.HasPrefix(text, "<<"), strings.HasPrefix(text, "(("), strings.HasPrefix(text, "[["):
		r.lost = text[:2]
	case first == '#' && !r.inWord, first == '[' && r.inWord:
		r.lost = text[:1]
	case strings.ContainsRune(" \t<>", rune(first)):
		r.endWord()
	case strings.ContainsRune(";&|()\n", rune(first)):
		r.endCommand()
	default:
		r.add(text[:1])
	}
}

func (r *shellReader) add(text string) { r.word, r.inWord = r.word+text, true }

func (r *shellReader) endWord() {
	switch first := len(r.words) == 0; {
	case !r.inWord, first && assignment.MatchString(r.word):
	case first && slices.Contains(preludes, r.word):
		r.wrapped = true
	default:
		r.words = append(r.words, r.word[strings.LastIndex(r.word, "/")+1:])
	}
	r.word, r.inWord = "", false
}

// place says why a value cannot stand here. A closed one may be code, since its author chose it.
func (r *shellReader) place(closed bool) error {
	defer r.add("?")
	switch {
	case r.lost != "":
		return fmt.Errorf("it comes after %s, where the shell's quoting is not certain; put that part in a script on the robot", r.lost)
	case closed:
		return nil
	case len(r.words) == 0 && !assignment.MatchString(r.word):
		return errors.New("it would choose the program to run; give the parameter an enum")
	}
	r.hasOpenValue = true
	// What a prelude runs is somewhere among its arguments.
	names := r.words[:min(len(r.words), 1)]
	if r.wrapped {
		names = r.words
	}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(rereaders, name) }); i >= 0 {
		return fmt.Errorf("%s would read it again, as code", names[i])
	}
	if i := slices.IndexFunc(r.words, interpreter.MatchString); i >= 0 && !hasItsProgram(r.words[i], r.words[i+1:]) {
		return fmt.Errorf(`%s would run it as code; pass it after the code, as in sh -c 'echo "$1"' sh {{text}}`, r.words[i])
	}
	return nil
}

// hasItsProgram reports whether an interpreter's arguments so far include its code or its script's name.
func hasItsProgram(name string, arguments []string) bool {
	// These take a user or a file first, and a command line only after -c.
	if slices.Contains([]string{"su", "runuser", "flock", "script"}, name) {
		return len(arguments) == 0 || !codeOption.MatchString(arguments[len(arguments)-1])
	}
	if i := slices.IndexFunc(arguments, codeOption.MatchString); i >= 0 && (i == 0 || strings.HasPrefix(arguments[0], "-")) {
		arguments = arguments[i:]
	}
	return slices.ContainsFunc(arguments, func(argument string) bool { return !strings.HasPrefix(argument, "-") })
}

// endCommand notes an interpreter that has no program, and so runs what an earlier command may pipe to it.
func (r *shellReader) endCommand() {
	if r.endWord(); r.hasOpenValue && len(r.words) > 0 && interpreter.MatchString(r.words[0]) && !hasItsProgram(r.words[0], r.words[1:]) {
		r.pipedTo = r.words[0]
	}
	r.words, r.wrapped = nil, false
}

// finish says what is wrong with the line as a whole.
func (r *shellReader) finish() error {
	switch r.endCommand(); {
	case r.pipedTo != "":
		return fmt.Errorf("sshCommand's values cannot be kept as text: %s would run its input as code", r.pipedTo)
	case r.open != unquoted && r.lost == "":
		return fmt.Errorf("sshCommand has a %c that is never closed", r.open)
	}
	return nil
}
