package names_test

import (
	"fmt"
	"strings"
	"testing"

	"hri_bridge/internal/ros/names"
)

func TestABadNameIsRefusedWithItsCause(t *testing.T) {
	for name, want := range map[string]string{
		"": "a part is empty", "/": "a part is empty", "/a/": "a part is empty", "a//b": "a part is empty", "~/": "a part is empty",
		"/2nd": `"2nd" starts with a digit`, "/cmd vel": "' ' is not", "/café": "'é' is not", "~a": "'~' is not", "/a/~": "'~' is not",
		strings.Repeat("a", 226): "longer than 225",
	} {
		if err := names.Check(name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", name, err, want)
		}
	}
}

func TestANamespaceGetsOneLeadingSlash(t *testing.T) {
	for given, want := range map[string]string{"": "/", "/": "/", "lab": "/lab", "/lab/two/": "/lab/two"} {
		if got, err := names.Namespace(given); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestNamesAreExpandedAndThenRemappedOnceByTheFirstRuleOfTheirKind(t *testing.T) {
	scope := names.Scope{Namespace: "/lab", Node: "bridge", Remappings: []names.Remapping{
		{From: "a", To: "/b"}, {From: "/lab/a", To: "/second_rule"}, {From: "/b", To: "~/c"},
		{Kind: names.Service, From: "~/reset", To: "restart"},
	}}
	for _, c := range []struct {
		kind       names.Kind
		name, want string
	}{
		{names.Topic, "/odom", "/odom"}, {names.Topic, "odom", "/lab/odom"}, {names.Topic, "~", "/lab/bridge"},
		{names.Topic, "a", "/b"}, {names.Action, "/lab/a", "/b"}, {names.Topic, "/b", "/lab/bridge/c"},
		{names.Topic, "a/child", "/lab/a/child"},
		{names.Service, "~/reset", "/lab/restart"}, {names.Topic, "~/reset", "/lab/bridge/reset"},
	} {
		if got, err := scope.Resolve(c.kind, c.name); got != c.want || err != nil {
			t.Errorf("%s %s: got %q, %v; want %q", c.kind, c.name, got, err, c.want)
		}
	}
}

func TestANameIsHiddenWhenAPartStartsWithAnUnderscore(t *testing.T) {
	for name, want := range map[string]bool{"/_ros2cli": true, "/go/_action/status": true, "/cmd_vel": false} {
		if names.IsHidden(name) != want {
			t.Errorf("%s: want hidden=%t", name, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("~/a")
	f.Add(strings.Repeat("a", 225))
	f.Fuzz(func(t *testing.T, name string) {
		resolved, err := names.Scope{Namespace: "/lab", Node: "bridge"}.Resolve(names.Topic, name)
		if err == nil && (resolved[0] != '/' || names.Check(resolved) != nil) {
			t.Errorf("%q resolves to %q, which is not an absolute name", name, resolved)
		}
	})
}
