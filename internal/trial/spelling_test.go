package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestAnEventIsSpelledAsItsTagsSay(t *testing.T) {
	config := rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[time.Time]():       rapid.Map(rapid.Int64(), func(ns int64) any { return time.Unix(0, ns).UTC() }),
		reflect.TypeFor[json.RawMessage](): rapid.Map(rapid.SliceOf(rapid.Byte()), func(text []byte) any { return asJSON(text) }),
	}}
	rapid.Check(t, func(t *rapid.T) {
		event := rapid.MakeCustom[Event](config).Draw(t, "event")
		var want, got any
		if err := errors.Join(json.Unmarshal(must(json.Marshal(event)), &want), json.Unmarshal(event.appendJSON(nil), &got)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzAnyParametersBecomeOneLineOfJSON(f *testing.F) {
	for _, seed := range []string{"{\n\"a\": [1, \"\\\"\"]}", "\"\xff\"", "NaN", " ", "\"\x01\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got := asJSON(text); len(text) > 0 && (!json.Valid(got) || !utf8.Valid(got) || bytes.ContainsAny(got, "\r\n")) {
			t.Errorf("got %q", got)
		}
	})
}
