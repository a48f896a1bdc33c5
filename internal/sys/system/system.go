// Package system tells this process about itself, where Linux and macOS differ.
//
// The build tag likemacos has a Linux build do without what macOS lacks, so that
// the tests can run the code that makes up for it.
package system

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// LikeMacOS is true on macOS, and under the build tag.
const LikeMacOS = runtime.GOOS == "darwin" || simulated

// Executable is the path of this program, with no link in it. macOS gives the path that
// it was started by, which may be a link in the folder of a child that is later cleared.
func Executable() (string, error) {
	path, err := os.Executable()
	if simulated {
		path, err = exec.LookPath(os.Args[0])
	}
	if resolved, broken := filepath.EvalSymlinks(path); err == nil && broken == nil {
		return filepath.Abs(resolved)
	}
	return path, err
}
