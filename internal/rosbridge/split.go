package rosbridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// restTime is how long the first part of an object waits for the rest.
const restTime = 500 * time.Millisecond

var (
	errUnfinished = errors.New("the message is not valid JSON: it ends before its object does")
	errTooDeep    = fmt.Errorf("the message is nested deeper than the limit of %d", maxNesting)
)

// splitter finds the JSON objects in a client's messages. As in rosbridge, a
// message may hold several, or part of one.
type splitter struct {
	mu     sync.Mutex
	part   string
	expiry *time.Timer
}

// split calls use for each valid object. refuse may also be called later, for a part that stays unfinished.
func (s *splitter) split(text string, use func(object string), refuse func(error)) {
	if part := s.takePart(); part != "" {
		if isOp(text) || len(part)+len(text) > maxMessageSize {
			refuse(errUnfinished)
		} else {
			text = part + text
		}
	}
	for {
		object, rest, err := cutObject(text)
		if errors.Is(err, errUnfinished) {
			s.keepPart(text, refuse)
			return
		} else if err != nil {
			refuse(err)
			return
		}
		use(object)
		if text = strings.TrimSpace(rest); text == "" {
			return
		}
	}
}

func isOp(text string) bool {
	object, _, err := cutObject(text)
	return err == nil && gjson.Get(object, "op").Exists()
}

func (s *splitter) takePart() (part string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if part, s.part = s.part, ""; part != "" {
		s.expiry.Stop()
	}
	return part
}

func (s *splitter) keepPart(part string, refuse func(error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.part, s.expiry = part, time.AfterFunc(restTime, func() {
		if s.takePart() != "" {
			refuse(errUnfinished)
		}
	})
}

func (s *splitter) close() { s.takePart() }

// cutObject validates the object that text starts with.
func cutObject(text string) (object, rest string, err error) {
	if text = strings.TrimLeft(text, " \t\r\n\ufeff"); !strings.HasPrefix(text, "{") {
		return "", "", fmt.Errorf("want a JSON object with an op, got %.40q", text)
	}
	end, err := objectEnd(text)
	if err != nil {
		return "", "", err
	}
	if object = text[:end]; !utf8.ValidString(object) {
		return "", "", errors.New("the message is not valid UTF-8")
	} else if !gjson.Valid(object) {
		return "", "", explainSyntax(object)
	}
	return object, text[end:], nil
}

func objectEnd(text string) (int, error) {
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '{', '[':
			if depth++; depth > maxNesting {
				return 0, errTooDeep
			}
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1, nil
			}
		case '"':
			at = stringEnd(text, at)
		}
	}
	if err := explainSyntax(text); !errors.Is(err, errUnfinished) {
		return 0, err
	}
	return 0, errUnfinished
}

// stringEnd finds the quote that closes the string which opens at a position, or the text's end.
func stringEnd(text string, at int) int {
	for {
		next := strings.IndexByte(text[at+1:], '"')
		if next < 0 {
			return len(text)
		}
		at += 1 + next
		if backslashes := at - len(strings.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}

func explainSyntax(text string) error {
	err := json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the message is not valid JSON: %w, at byte %d", err, syntax.Offset)
	}
	return errUnfinished
}
