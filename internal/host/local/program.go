package local

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"shepherd/internal/launch"
)

// programSearch finds programs as the child would, with its PATH and in its folder.
type programSearch struct{ path, dir, self string }

func searchFor(dir, self string, env launch.Words) programSearch {
	path, _ := env.Lookup("PATH")
	return programSearch{path, dir, self}
}

// find leaves a relative path as it is, so that in a worktree it means that worktree's file.
func (s programSearch) find(name string) (string, error) {
	if strings.Contains(name, "/") {
		_, err := exec.LookPath(s.within(name))
		switch {
		case errors.Is(err, os.ErrNotExist):
			return "", absent("no command %q: the file does not exist", name)
		case err != nil:
			return "", absence{fmt.Errorf("cannot run %q: %w", name, errors.Unwrap(err))}
		}
		return name, nil
	}
	if name == "shepherd" {
		return s.self, nil
	}
	for _, folder := range filepath.SplitList(s.path) {
		if found, err := exec.LookPath(s.within(filepath.Join(folder, name))); err == nil {
			return found, nil
		}
	}
	if strings.Contains(name, " ") {
		return "", fmt.Errorf("no command %q on PATH; a command is a list of arguments, so for a shell line use: -- sh -c LINE", name)
	}
	return "", absent("no command %q on PATH", name)
}

func (s programSearch) within(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}
