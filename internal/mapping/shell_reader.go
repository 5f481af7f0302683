package mapping

import (
	"errors"
	"fmt"
	"path"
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
}

var (
	// plainExpansion has no quoting of its own inside it.
	plainExpansion = regexp.MustCompile(`^\$(\{\w+\}|\([\w\s+%/.:=,-]*\)|[\w?$!#@*-])`)
	assignment     = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	interpreter    = regexp.MustCompile(`^((ba|da|z|k|a)?sh|python[\d.]*|perl|ruby|node|lua|su|runuser|flock|script)$`)
	codeOption     = regexp.MustCompile(`^(-[A-Za-z]*[ce]|--command|--eval)$`)
	// rereaders take all their arguments as code, and preludes come before a command's name.
	rereaders = []string{"eval", "ssh", "watch", "trap", "let", "alias"}
	preludes  = []string{"if", "then", "else", "elif", "while", "until", "do", "!", "{", "exec", "sudo", "env", "nohup", "time", "command"}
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
		r.endWord()
		r.words = nil
	default:
		r.add(text[:1])
	}
}

func (r *shellReader) add(text string) { r.word, r.inWord = r.word+text, true }

func (r *shellReader) endWord() {
	if r.inWord && (len(r.words) > 0 || !assignment.MatchString(r.word) && !slices.Contains(preludes, r.word)) {
		r.words = append(r.words, path.Base(r.word))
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
	case len(r.words) > 0 && slices.Contains(rereaders, r.words[0]):
		return fmt.Errorf("%s would read it again, as code", r.words[0])
	}
	if i := slices.IndexFunc(r.words, interpreter.MatchString); i >= 0 && codeOption.MatchString(r.words[len(r.words)-1]) {
		return fmt.Errorf(`%s would run it as code; pass it after the code, as in sh -c 'echo "$1"' sh {{text}}`, r.words[i])
	}
	return nil
}
