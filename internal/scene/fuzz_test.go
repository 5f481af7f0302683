package scene

import (
	"testing"

	"hri_bridge/examples"
	"hri_bridge/internal/diag"
	"hri_bridge/internal/document"
	"hri_bridge/internal/library"
	"hri_bridge/internal/testkit"
)

func FuzzSceneLoadsOrSaysWhyNot(f *testing.F) {
	catalog, _ := library.OpenAll([]string{testkit.Root("examples", "library")})
	lab, _ := examples.Files.ReadFile("scenes/lab.yaml")
	for _, seed := range []string{
		string(lab), "[]", "robot: {components: [3, {name: a}, {name: b, type: Imu, mates: a.b}]}\nworld: {obstacles: [3, {}]}",
		"{name: a, robot: {name: b, components: [{type: Legged, name: c, ref: base_240}]}, world: {environment: room_6x4}}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, contents string) {
		root, err := document.ParseYAML(diag.NewText("scene", contents))
		if err != nil {
			return
		}
		l := loader{root: root, catalog: catalog, resolving: true}
		if staged := l.load(); (staged == nil) != (l.problems.Err() != nil) {
			t.Fatalf("got the scene %v with the problems %v", staged, l.problems)
		}
	})
}
