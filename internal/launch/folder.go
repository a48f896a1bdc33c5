package launch

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"shepherd/internal/config/home"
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
// Only a queued child's must survive a power cut. Any other is acknowledged once
// it runs, and from then on a power cut would lose it just the same.
func Reserve(h home.Home, id, exe string, env Words, queued bool) error {
	dir := h.Child(id)
	for _, folder := range []string{h.Outbox(id), filepath.Join(dir, binFolder)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	if err := link(h, id, exe); err != nil {
		return err
	}
	keep, data := disk.Replace, env.bytes()
	if queued {
		keep = disk.ReplaceDurably
	}
	return keep(filepath.Join(dir, environmentFile), append(data, seal(data)...))
}

// seal ends an environment, to tell it from what a power cut leaves of one.
func seal(data []byte) []byte { return fmt.Appendf(nil, "crc %08x", crc32.ChecksumIEEE(data)) }

func linkPath(h home.Home, id string) string {
	return filepath.Join(h.Child(id), binFolder, "shepherd")
}

func link(h home.Home, id, exe string) error {
	_ = os.Remove(linkPath(h, id))
	return os.Symlink(exe, linkPath(h, id))
}

// Relink gives a child this shepherd if its own is gone, as after an upgrade
// that installs to a new folder. It returns the one that the child now has.
func Relink(h home.Home, id string) (exe string, err error) {
	if _, err := os.Stat(linkPath(h, id)); err == nil {
		return os.Readlink(linkPath(h, id))
	}
	if exe, err = os.Executable(); err != nil {
		return "", err
	}
	return exe, link(h, id, exe)
}

// Reserved returns the environment of a child that has not been handed to a holder.
func Reserved(h home.Home, id string) (env Words, ok bool, err error) {
	data, err := os.ReadFile(filepath.Join(h.Child(id), environmentFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	end := bytes.LastIndexByte(data, 0) + 1
	return wordsOf(data), err == nil && bytes.Equal(data[end:], seal(data[:end])), err
}

// Release removes a child's environment, and any draft of it, once its holder's launch is written.
func Release(h home.Home, id string) {
	disk.RemoveDrafts(h.Child(id))
	_ = os.Remove(filepath.Join(h.Child(id), environmentFile))
}

// Abandon removes every copy of the environment of a child that will never start.
func Abandon(h home.Home, id string) {
	pane.Abandon(h.Child(id))
	Release(h, id)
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
	if len(l.Spec.Revive) > 0 {
		// The link outlasts the binary that it first led to.
		l.Spec.Revive = append([]string{linkPath(h, id)}, l.Spec.Revive[1:]...)
	}
	return pane.Prepare(h.Child(id), l.Spec)
}
