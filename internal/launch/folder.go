package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"shepherd/internal/home"
	"shepherd/internal/sys/disk"
	"shepherd/pane"
)

// The names in a child's folder that are not its holder's.
const (
	environmentFile = "environment"
	binFolder       = "bin"
	agentFolder     = "agent"
)

// Reserve makes a child's folder, and keeps its environment there until it starts.
func Reserve(h home.Home, id, exe string, env Words) error {
	dir := h.Child(id)
	for _, folder := range []string{h.Outbox(id), filepath.Join(dir, binFolder)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	link := filepath.Join(dir, binFolder, "shepherd")
	_ = os.Remove(link)
	if err := os.Symlink(exe, link); err != nil {
		return err
	}
	return disk.ReplaceDurably(filepath.Join(dir, environmentFile), env.bytes())
}

// Reserved returns the environment of a child that has not been handed to a holder.
func Reserved(h home.Home, id string) (env Words, ok bool, err error) {
	data, err := os.ReadFile(filepath.Join(h.Child(id), environmentFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return wordsOf(data), err == nil, err
}

// Release removes a child's environment from the disk.
func Release(h home.Home, id string) {
	_ = os.Remove(filepath.Join(h.Child(id), environmentFile))
}

// Write puts all that a holder needs in the child's folder.
func (l Launch) Write(h home.Home, id string) error {
	if info, err := os.Stat(l.Spec.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder %s is gone", l.Spec.Dir)
	}
	if l.MemoryDir != "" {
		if err := os.MkdirAll(l.MemoryDir, 0o700); err != nil {
			return err
		}
	}
	for _, file := range l.Files {
		path := filepath.Join(h.Child(id), agentFolder, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o600); err != nil {
			return err
		}
	}
	return pane.Prepare(h.Child(id), l.Spec)
}
