package mapping_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"hri_bridge/internal/mapping"
)

func data(t testing.TB, typeName, template string) *mapping.Mapping {
	return action{parameters: "v w", ros2: templated("std_msgs/msg/"+typeName, `{"data": `+strconv.Quote(template)+`}`)}.mapping(t)
}

func TestTheFieldsTypeDecidesWhatATemplateGives(t *testing.T) {
	for _, test := range []struct{ typeName, template, value, want string }{
		{"String", "{{v}}", `"007"`, `"007"`},
		{"String", "{{ v }}", `1.50`, `"1.50"`},
		{"String", "{{v}}", `true`, `"true"`},
		{"String", "<{{v}}|{{v}}>", `["<", 1]`, `"<[\"<\",1]|[\"<\",1]>"`},
		{"String", "-{{v}}", `"a"`, `"-a"`},
		{"String", "{{v === 'left' ? 'L' : 'R'}}Hand", `"left"`, `"LHand"`},
		{"String", "{{w ?? v.toUpperCase()}}", `"a"`, `"A"`},
		{"Int32", "{{v}}", `"007"`, `7`},
		{"Int32", "{{math.round(v * 100)}}", `0.57`, `57`},
		{"Int64", "-{{v}}", `9223372036854775807`, `-9223372036854775807`},
		{"Float64", "-{{v}}", `-0.5`, `0.5`},
		{"Float64", "-{{v}}", `0`, `0.0`},
		{"Float64", "-{{v * 2}}", `-1`, `2.0`},
		{"Bool", "{{v > 1}}", `2`, `true`},
		{"Int8MultiArray", "{{v.map(x => -x)}}", `[1, 2]`, `[-1,-2]`},
	} {
		typeName := "std_msgs/msg/" + test.typeName
		wantCommand(t, data(t, test.typeName, test.template), `{"v": `+test.value+`}`, "/out", publish(typeName, `{"data": `+test.want+`}`))
	}
}

func TestATemplateWithoutAValueSendsNothing(t *testing.T) {
	for template, cause := range map[string]string{
		"{{w}}": "w: this action needs it", "{{v.x}}": "it gave no value", "{{v / 0}}": "the result is Infinity", "{{w * 2}}": "the result is NaN",
	} {
		wantRefusal(t, data(t, "Float64", template), `{"v": 1}`, cause)
	}
}

func TestValuesAreDataAndAreNeverEvaluated(t *testing.T) {
	plain, scripted := data(t, "String", "[{{v}}]{{w}}"), data(t, "String", "[{{v + ''}}]{{w}}")
	pieces := rapid.OneOf(rapid.SampledFrom([]string{"{{w}}", "{{1+1}}", "}}", `"`, `'`, `\`, "${w}", "\n", "\u2028"}), rapid.String())
	rapid.Check(t, func(r *rapid.T) {
		value := strings.Join(rapid.SliceOf(pieces).Draw(r, "pieces"), "")
		parameters, _ := json.Marshal(map[string]string{"v": value, "w": "!"})
		for _, m := range []*mapping.Mapping{plain, scripted} {
			_, command, err := run(t, m, string(parameters))
			var got struct{ Data string }
			if err != nil || json.Unmarshal(command.(mapping.Publish).Steps[0].Payload, &got) != nil || got.Data != "["+value+"]!" {
				r.Fatalf("got %q, %v", got.Data, err)
			}
		}
	})
}

func TestAMinusNegatesAnyNumber(t *testing.T) {
	m := data(t, "Float64", "-{{v}}")
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.Float64Range(-1e300, 1e300).Draw(r, "value")
		_, command, err := run(t, m, `{"v": `+strconv.FormatFloat(value, 'g', -1, 64)+`}`)
		var got struct{ Data float64 }
		if err != nil || json.Unmarshal(command.(mapping.Publish).Steps[0].Payload, &got) != nil || got.Data != -value {
			r.Fatalf("got %v, %v", got.Data, err)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"{{v}}", "-{{v}}", "a{{v ? 1 : [w]}}b{{", "{{}}", "{{{v}}}", "{{1)+(2}}", "{{`${v}`}}"} {
		f.Add(seed, `{"v": -1.5e3, "w": "\"}}"}`)
	}
	f.Fuzz(func(t *testing.T, template, parameters string) {
		quoted, _ := json.Marshal(template)
		m, problems := action{parameters: "v w", ros2: templated(stringType, `{"data": `+string(quoted)+`}`)}.compile(t)
		if (len(problems) > 0) != (m.Unavailable != "") {
			t.Fatalf("the problems are %v, but the reason is %q", problems, m.Unavailable)
		}
		if _, command, err := run(t, m, parameters); err == nil {
			if payload := command.(mapping.Publish).Steps[0].Payload; !json.Valid(payload) || !utf8.Valid(payload) {
				t.Fatalf("the payload is %q", payload)
			}
		}
	})
}
