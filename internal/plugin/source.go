package plugin

import (
	"bytes"
	"io"
	"os"

	"hri_bridge/internal/diag"
)

// Source is one file's exact contents.
type Source struct {
	Path     string
	Contents []byte
}

// ReadSource reads a file once for both its text and its bytes, so that a
// record holds what was used even if the file is being saved. Its errors are diag.Lists.
func ReadSource(path string) (*diag.Text, Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Source{}, diag.FileError(path, err)
	}
	defer file.Close()
	var exact bytes.Buffer
	text, err := diag.Read(path, io.TeeReader(file, &exact))
	return text, Source{path, exact.Bytes()}, err
}
