package peer

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

//go:embed cyclone
var sources embed.FS

// program compiles the peer, unless this version of its sources has been compiled before.
var program = sync.OnceValues(func() (string, error) {
	files, _ := fs.Glob(sources, "cyclone/*") // The pattern is well formed.
	version := sha256.New()
	for _, file := range files {
		text, _ := sources.ReadFile(file) // It is embedded.
		version.Write(text)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "hri_bridge", fmt.Sprintf("cyclone-peer-%.8x", version.Sum(nil)))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, compile(binary)
})

// compile works in a folder of its own, since several test programs may start at once.
func compile(binary string) error {
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(binary), "build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, sources); err != nil {
		return err
	}
	cc := exec.Command("cc", "-std=gnu2x", "-O1", "-Wall", "-Wextra", "-o", "peer", "main.c", "endpoint.c", "raw.c", "-lddsc")
	cc.Dir = filepath.Join(scratch, "cyclone")
	if output, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling the Cyclone DDS peer (`scripts/need test` installs what it needs): %w\n%s", err, output)
	}
	return os.Rename(filepath.Join(cc.Dir, "peer"), binary)
}
