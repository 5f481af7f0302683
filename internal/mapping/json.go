package mapping

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// marshal spells a payload, with its keys in order. It is json.Marshal without
// the reflection, which would be most of the time that a command takes here.
func marshal(value any) json.RawMessage { return appendJSON(make([]byte, 0, 128), value) }

func appendJSON(text []byte, value any) []byte {
	switch value := value.(type) {
	case json.Number:
		return append(text, value...)
	case string:
		return appendString(text, value)
	case []any:
		text = append(text, '[')
		for _, item := range value {
			text = append(appendJSON(text, item), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	case object:
		keys := make([]string, 0, 8)
		for key := range value {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		text = append(text, '{')
		for _, key := range keys {
			text = append(appendJSON(append(appendString(text, key), ':'), value[key]), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	}
	return appendEncoded(text, value)
}

func appendString(text []byte, value string) []byte {
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return appendEncoded(text, value)
	}
	return append(append(append(text, '"'), value...), '"')
}

func appendEncoded(text []byte, value any) []byte {
	buffer := bytes.NewBuffer(text)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Payloads hold only what came from JSON, and finite numbers.
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// spell writes a value into text.
func spell(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(marshal(value))
}
