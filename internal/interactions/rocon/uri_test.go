package rocon

import (
	"strings"
	"testing"
)

func TestCompatibilityIsAsRoconDefinesIt(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"rocon:/*/*/hydro|indigo", "rocon:/pc/bob/indigo/trusty", true},
		{"rocon:/*/*/hydro|indigo", "rocon:/pc/bob/groovy", false},
		{"rocon:/*/*/*/chrome|firefox", "rocon:/pc/x/*/trusty|chrome", true},
		{"rocon:/turtlebot", "rocon:/turtlebot2", false},
		{"rocon:/pc/dud*", "rocon:/pc/dude", true},
		{"rocon:/pc/dud*", "rocon:/pc/dudette*", true},
		{"rocon:/pc/dude", "rocon:/pc/dudette", false},
		{"rocon://a/pr2#x/y", "rocon://b/pr2#z/w", true},
		{"rocon:/pc//indigo", "rocon:/pc/bob/indigo", false},
		// Rocon's closed vocabulary makes errors of these.
		{"rocon:/lala|pr2", "rocon:/pr2", true},
		{"rocon:/*/*/humble|jazzy", "rocon:/pc/lab/jazzy/noble", true},
		{"rocon:/*/*/humble", "rocon:/pc/lab/jazzy/noble", false},

		{"rocon:/", "rocon:/pc/bob/humble/jammy", true},
		{"rocon://", "rocon:/pc", true},
		{"rocon:/PC", "rocon:/pc", false},
		{"rocon:/pc/d.d*", "rocon:/pc/dude", false},
	} {
		a, errA := Parse(test.a)
		b, errB := Parse(test.b)
		if errA != nil || errB != nil || a.Compatible(b) != test.want || b.Compatible(a) != test.want {
			t.Errorf("%s and %s: got %v and %v (%v, %v), want %v", test.a, test.b, a.Compatible(b), b.Compatible(a), errA, errB, test.want)
		}
	}
}

func TestABadURINamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "want a URI like",
		"http:/pc":                    "want a URI like",
		"rocon:/pc/a/humble/jammy/x":  "more than the four fields",
		"rocon:/pc/a|b":               "the name in",
		"rocon:/pc/*/humble | jazzy":  "the framework in",
		"rocon:/pc|":                  "the hardware in",
		"rocon:/pc/*/*/chrome,safari": "the os in",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
