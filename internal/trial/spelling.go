package trial

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// object appends a JSON object's members, leaving out the empty ones. A result
// waits for this, and encoding/json would take most of what recording may add.
type object []byte

// appendJSON spells the event as its tags say. Its raw members must have been through asJSON.
func (e *Event) appendJSON(dst []byte) []byte {
	o := object(gjson.AppendJSONString(append(dst, `{"kind":`...), string(e.Kind)))
	o = append(e.Time.AppendFormat(append(o.key("time"), '"'), time.RFC3339Nano), '"')
	o = strconv.AppendFloat(o.key("received_s"), float64(e.ReceivedAt), 'f', -1, 64)
	o = o.seconds("sent_s", e.SentAt).seconds("acknowledged_s", e.AcknowledgedAt).seconds("finished_s", e.FinishedAt)
	o = o.text("client", e.Client).text("op", e.Op).text("robot", e.Robot).text("action", e.Action).text("type", e.Type)
	if o = o.raw("parameters", e.Parameters); e.DryRun {
		o = append(o.key("dry_run"), "true"...)
	}
	o = o.number("timeout_ms", e.TimeoutMS).count("retries", e.Retries)
	if o = o.text("status", string(e.Status)); e.Error != nil {
		o = o.rare("error", e.Error)
	}
	if len(e.Sent) > 0 {
		o = append(o.key("sent"), '[')
		for _, sent := range e.Sent {
			o = gjson.AppendJSONString(append(o, `{"name":`...), sent.Name)
			o = gjson.AppendJSONString(o.key("type"), sent.Type)
			o = append(o.seconds("at_s", sent.At).raw("msg", sent.Message), '}', ',')
		}
		o[len(o)-1] = ']'
	}
	o = o.count("subscribers", e.Subscribers).count("acknowledged", e.Acknowledged).raw("values", e.Values)
	if len(e.Warnings) > 0 {
		o = o.rare("warnings", e.Warnings)
	}
	return append(o.text("label", e.Label).raw("data", e.Data), '}')
}

func (o object) key(name string) object {
	return append(append(append(o, `,"`...), name...), `":`...)
}

func (o object) text(name, value string) object {
	if value == "" {
		return o
	}
	return gjson.AppendJSONString(o.key(name), value)
}

func (o object) raw(name string, value []byte) object {
	if len(value) == 0 {
		return o
	}
	return append(o.key(name), value...)
}

func (o object) seconds(name string, value Seconds) object { return o.number(name, float64(value)) }

func (o object) number(name string, value float64) object {
	if value == 0 {
		return o
	}
	return strconv.AppendFloat(o.key(name), value, 'f', -1, 64)
}

func (o object) count(name string, value int) object {
	if value == 0 {
		return o
	}
	return strconv.AppendInt(o.key(name), int64(value), 10)
}

// rare is for members that few events have, and that always marshal.
func (o object) rare(name string, value any) object {
	text, _ := json.Marshal(value)
	return o.raw(name, text)
}

// maxNesting keeps an event within what JSON readers accept.
const maxNesting = 100

// asJSON keeps what a client sent, on one line. It becomes a string if it is not
// JSON that others can read: a request may have been refused for just that.
func asJSON(text []byte) json.RawMessage {
	deep, spaced := shapeOf(text)
	switch {
	case len(text) == 0:
		return nil
	case deep || !utf8.Valid(text) || !gjson.ValidBytes(text):
		return gjson.AppendJSONString(nil, string(text))
	case spaced:
		var compact bytes.Buffer
		_ = json.Compact(&compact, text) // It is valid.
		return compact.Bytes()
	}
	return text
}

func shapeOf(text []byte) (deep, spaced bool) {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c <= ' ':
			spaced = true
		}
	}
	return depth > maxNesting, spaced
}
