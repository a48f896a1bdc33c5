package launch

import (
	"os"
	"path/filepath"
	"strings"
)

// ThisMachine is the Host of a job that is submitted here. No ssh destination can have that name.
const ThisMachine = "(here)"

// FromHome names the same folder for another machine: from the home folder, or outside that, as it is.
func FromHome(dir string) string {
	user, _ := os.UserHomeDir()
	for _, resolve := range []func(string) (string, error){filepath.Abs, filepath.EvalSymlinks} {
		top, _ := resolve(user)
		whole, _ := resolve(dir)
		if within, err := filepath.Rel(top, whole); err == nil && filepath.IsLocal(within) {
			return within
		}
	}
	return dir
}

// OnItsHost is a path of its worktree as its host knows it. A plan has HOST:PATH, which cannot be taken for one of this machine.
func (p Plan) OnItsHost(path string) string {
	if p.Host == "" {
		return path
	}
	return strings.TrimPrefix(path, p.Host+":")
}

// Elsewhere is a Host as people see it: empty for this machine.
func Elsewhere(host string) string {
	if host == ThisMachine {
		return ""
	}
	return host
}
