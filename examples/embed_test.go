package examples_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"hri_bridge/examples"
)

func TestEveryExampleIsBuiltIn(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(name, "/") {
			_, err = fs.Stat(examples.Files, name)
		}
		return err
	})
	if err != nil {
		t.Errorf("%v; add a pattern to embed.go", err)
	}
}
